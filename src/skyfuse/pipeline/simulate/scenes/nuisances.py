"""What moves or stands out in front of any camera and is no target, drawn into some frames."""

import cv2
import numpy as np

from skyfuse.pipeline.simulate.pictures.scenery import letter
from skyfuse.sensors.video.settings import FPS


def wander(count: int, hertz: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random path of about unit spread, as complex numbers, one a frame."""
    turns = np.arange(count)[:, None] / FPS * hertz * rng.lognormal(0, 0.5, 6) + rng.random(6)
    return np.sin(2 * np.pi * turns) @ (rng.normal(0, 0.5, (6, 2)) @ (1, 1j))


def _dab(
    frame: np.ndarray, start: complex, end: complex, radius: float, grey: float, opacity: float
) -> None:
    """A soft streak, or a dot."""
    middle, reach = (start + end) / 2, abs(end - start) / 2 + 2 * radius + 2
    top, left = max(int(middle.imag - reach), 0), max(int(middle.real - reach), 0)
    part = frame[top : max(int(middle.imag + reach), 0), left : max(int(middle.real + reach), 0)]
    if part.size:
        cover = np.zeros_like(part)
        a, b = ((round(4 * (z.real - left)), round(4 * (z.imag - top))) for z in (start, end))
        cv2.line(cover, a, b, 255, max(round(2 * radius), 1), cv2.LINE_AA, 2)
        cover = cv2.GaussianBlur(cover, (0, 0), 0.3 + radius / 4) * np.float32(opacity / 255)
        part[:] = part + cover * (grey - part.astype(np.float32))


def _fly(frames: np.ndarray, path: np.ndarray, shutter: float, *look: float) -> None:
    for frame, at, then in zip(frames, path.tolist(), path[1:].tolist(), strict=False):
        _dab(frame, at, at + shutter * (then - at), *look)


def _anywhere(frames: np.ndarray, rng: np.random.Generator) -> complex:
    return complex(*(rng.random(2) * frames.shape[:0:-1]))


def snow(frames: np.ndarray, rng: np.random.Generator) -> None:
    """Flakes, drops or seeds. The nearer ones are larger and faster, and the wind takes all."""
    steps, height, width = len(frames) + 1, *frames.shape[1:]
    fall = np.exp(rng.uniform(0, 2.7)) * np.exp(1j * rng.normal(np.pi / 2, 0.5))
    gusts, size = wander(steps, 0.3, rng) * abs(fall) * 2, np.exp(rng.uniform(-0.5, 1))
    grey = 255 if frames[0].mean() < 190 or rng.random() < 0.3 else rng.uniform(60, 170)
    shutter, flutter = rng.random() ** 2 * 0.6, rng.exponential(1.5)
    for near in rng.lognormal(0, 0.4, rng.integers(10, 70)):
        path = _anywhere(frames, rng) + near * (fall * np.arange(steps) + gusts)
        path += flutter * wander(steps, 0.8, rng)
        laps = np.floor(path.real / width) * width + 1j * np.floor(path.imag / height) * height
        look = near * size, grey, rng.uniform(0.35, 1)
        for frame, at, then, lap in zip(frames, path, path[1:], laps, strict=False):
            _dab(frame, at - lap, at - lap + shutter * (then - at), *look)


def moths(frames: np.ndarray, rng: np.random.Generator) -> None:
    """Overexposed by a lamp, out of focus, and erratic."""
    if rng.random() < 0.6:
        frames[:] = frames * rng.uniform(0.15, 0.7)
    for _ in range(rng.integers(1, 9)):
        path = wander(len(frames) + 1, np.exp(rng.uniform(-1.3, 0.7)), rng) * rng.uniform(10, 90)
        look = np.exp(rng.uniform(0, 1.8)), 255, rng.uniform(0.5, 1)
        # Its wings beat far faster than the frames come, so each frame catches another shape.
        wings = rng.normal(0, look[0] * rng.uniform(0, 1), (len(frames), 2)) @ (1, 1j)
        path, shutter = _anywhere(frames, rng) + path, 0.8 * rng.random() ** 2
        for frame, at, then, wing in zip(frames, path, path[1:], wings, strict=False):
            _dab(frame, at - wing, at + wing + shutter * (then - at), *look)


def bad_pixels(frames: np.ndarray, rng: np.random.Generator) -> None:
    """Stuck or blinking, alone or in clusters, and blurred if the camera enlarges its picture."""
    for _ in range(rng.integers(2, 10)):
        at, grey = _anywhere(frames, rng), rng.choice([0, 255, 255, rng.uniform(0, 255)])
        lit = wander(len(frames), np.exp(rng.uniform(-1, 2)), rng).real > rng.choice([-9, -9, 0])
        (x, y), (w, h), soft = (
            (int(at.real), int(at.imag)),
            rng.choice([1, 1, 2, 2, 3], 2),
            rng.random(),
        )
        for index in np.flatnonzero(lit):
            if soft < 0.3:
                _dab(frames[index], at, at, 0.5 + 3 * soft, grey, 1)
            else:
                frames[index, y : y + (w if soft < 0.8 else h), x : x + w] = grey


def smudges(frames: np.ndarray, rng: np.random.Generator) -> None:
    """Dirt or drops on the lens."""
    for _ in range(rng.integers(2, 8)):
        at, radius = _anywhere(frames, rng), np.exp(rng.uniform(0.3, 2.3))
        end, opacity = at + radius * complex(*rng.normal(0, 0.6, 2)), rng.uniform(0.1, 0.6)
        grey = rng.choice([0, 0, 255])
        for frame in frames:
            _dab(frame, at, end, radius, grey, opacity)


def wires(frames: np.ndarray, rng: np.random.Generator) -> None:
    """Or old contrails: they cross the whole picture, and end in no airplane."""
    cover, way = np.zeros_like(frames[0]), 1000 * np.exp(2j * np.pi * rng.random())
    for _ in range(rng.integers(1, 4)):
        middle = _anywhere(frames, rng)
        start, end = ((round(z.real), round(z.imag)) for z in (middle - way, middle + way))
        cv2.line(cover, start, end, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    light = rng.random() < 0.5
    cover = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.5, 5 if light else 1))
    shade = (cover * rng.uniform(0.1, 0.5)).astype(np.uint8)
    for frame in frames:
        (cv2.add if light else cv2.subtract)(frame, shade, frame)


def caption(frames: np.ndarray, rng: np.random.Generator) -> None:
    """Burnt into the picture, so it stands still when the camera moves."""
    lettered = frames[0].copy()
    letter(lettered, rng)
    ink = lettered != frames[0]
    frames[:, ink] = lettered[ink]


def lights(
    frames: np.ndarray, starts: np.ndarray, drift: np.ndarray, rng: np.random.Generator
) -> None:
    """Far traffic, or its headlights. `drift` is the backdrop's own motion."""
    heading, steps = np.exp(2j * np.pi * rng.random()), np.arange(len(frames))
    for start in starts:
        path = start + drift + heading * rng.choice([-1, 1]) * rng.lognormal(0, 0.8) * steps
        look = np.exp(rng.uniform(0, 1.3)), rng.choice([20, 255, 255]), rng.uniform(0.5, 1)
        for side in (0, 4 * look[0])[: rng.integers(1, 3)]:
            _fly(frames, np.append(path, path[-1]) + side, 0.3, *look)
