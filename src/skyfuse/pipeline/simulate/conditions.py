"""Simulates bad conditions on frames and sounds, to train on and to measure robustness by."""

import subprocess
from collections.abc import Callable

import cv2
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from skyfuse.sensors.video.settings import FPS

Condition = Callable[[np.ndarray, float, np.random.Generator], np.ndarray]
"""Takes frames [time, height, width] and a severity, of which 1 is the moderate one we report."""


def fog(frames: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """A bright veil that lets through 40% of the contrast."""
    transmission = 0.4**severity
    veiled = np.arange(256) * transmission + 200 * (1 - transmission)
    return np.stack([cv2.LUT(frame, veiled.round().astype(np.uint8)) for frame in frames])


def blur(frames: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """A Gaussian blur with a sigma of 1 px."""
    return np.stack([cv2.GaussianBlur(frame, (0, 0), severity) for frame in frames])


def noise(frames: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of 6 grey levels, different in each frame."""
    size = frames[0].size
    pool = (rng.standard_normal(2 * size, np.float32) * 6 * severity).round().astype(np.int16)
    grains = (pool[start : start + size] for start in rng.integers(size, size=len(frames)))
    return np.stack(
        [
            cv2.add(frame, grain.reshape(frame.shape), dtype=cv2.CV_8U)
            for frame, grain in zip(frames, grains, strict=True)
        ]
    )


def compression(frames: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """H.264 at a constant rate factor of 33."""
    ffmpeg = [get_ffmpeg_exe(), "-v", "error", "-threads", "1"]
    grey = ["-f", "rawvideo", "-pix_fmt", "gray"]
    size = ["-s", f"{frames.shape[2]}x{frames.shape[1]}", "-r", str(FPS)]
    codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", f"{23 + 10 * severity:.1f}"]
    data = frames.tobytes()
    for command in (
        [*ffmpeg, *grey, *size, "-i", "-", *codec, "-threads", "1", "-f", "h264", "-"],
        [*ffmpeg, "-f", "h264", "-i", "-", *grey, "-"],
    ):
        data = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    return np.frombuffer(data, np.uint8).reshape(frames.shape)


def shake(frames: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """A hand's tremor, of about 2 px in each direction."""
    tremor = cv2.GaussianBlur(rng.standard_normal((len(frames), 2)), (1, 5), 1)
    tremor *= 2 * severity / (tremor.std() + 1e-9)
    height, width = frames.shape[1:]
    centres = tremor + np.array([width - 1, height - 1]) / 2
    return np.stack(
        [
            cv2.getRectSubPix(frame, (width, height), (x, y))
            for frame, (x, y) in zip(frames, centres.tolist(), strict=True)
        ]
    )


def half_resolution(frames: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Half the pixels each way, enlarged again as the reader would."""
    scale = 1 / (1 + severity)
    small = (cv2.resize(f, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for f in frames)
    size = frames.shape[:0:-1]
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC) for frame in small])


CONDITIONS: dict[str, Condition] = {
    condition.__name__: condition
    for condition in (fog, blur, noise, compression, shake, half_resolution)
}


def farther(frames: np.ndarray, scale: float) -> np.ndarray:
    """Smaller frames, whose targets are as soft as distant ones. Most recorded drones are near."""
    small = (cv2.resize(f, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for f in frames)
    return np.stack([cv2.GaussianBlur(frame, (3, 3), 0.6) for frame in small])


def add_noise(sound: np.ndarray, other: np.ndarray, snr_db: float) -> np.ndarray:
    """Lay another sound, repeated as needed, under one [samples, channels]."""
    other = np.resize(other[:, other.std(axis=0).argmax()], len(sound))[:, None]
    return sound + other * (sound.std() / (other.std() + 1e-12) * 10 ** (-snr_db / 20))
