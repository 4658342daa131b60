"""Makes the small simulated files that the readers' tests open."""

import subprocess

import numpy as np
import onnx
from imageio_ffmpeg import get_ffmpeg_exe
from onnx.utils import Extractor

from skyfuse.engine.model_file import SHIPPED
from skyfuse.read import Sound, open_recording
from skyfuse.sensors.video.records import SEEN, Appearance

WIDTH, HEIGHT, FPS = 160, 128, 30
LOSSLESS = "-c:v libx264 -preset ultrafast -qp 0 -pix_fmt yuv420p"


def ffmpeg(*arguments, data=None):
    """Text is split at spaces; paths are not."""
    words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [a])]
    command = [get_ffmpeg_exe(), "-v", "error", "-y", *words]
    return subprocess.run(command, input=data or b"", check=True, stdout=subprocess.PIPE).stdout


def target_x(time_s):
    return 20 + 60 * time_s


def scene(seconds=2.0):
    """Grey frames of a bright 4-pixel target that crosses a shaded sky at a steady speed."""
    sky = np.add.outer(np.linspace(40, 140, HEIGHT), np.linspace(0, 40, WIDTH)).astype(np.uint8)
    frames = np.repeat(sky[None], round(seconds * FPS), axis=0)
    for index, frame in enumerate(frames):
        x = round(target_x(index / FPS))
        frame[28:32, x - 2 : x + 2] = 250
    return frames


def locate(frame):
    """The target's centre (x, y), in pixels from the picture's corner."""
    rows, columns = np.nonzero(frame > 0.8 * frame.max())
    return columns.mean() + 0.5, rows.mean() + 0.5


def write_video(path, frames, options=LOSSLESS):
    pixels = "rgb24" if frames.ndim == 4 else "gray" if frames.itemsize == 1 else "gray16le"
    source = f"-f rawvideo -pix_fmt {pixels} -s {frames.shape[2]}x{frames.shape[1]} -r {FPS} -i -"
    ffmpeg(source, options, path, data=frames.tobytes())
    return path


def tone(hz=440, rate=44100, seconds=2.0, level=0.5):
    return level * np.sin(2 * np.pi * hz * np.arange(round(rate * seconds)) / rate)


def write_sound(path, samples, options="", rate=44100):
    channels = samples.reshape(len(samples), -1).shape[1]
    source = f"-f f64le -ar {rate} -ac {channels} -i -"
    ffmpeg(source, options, path, data=samples.astype("<f8").tobytes())
    return path


def hear(source):
    """All the sound of a file or a source, at 8 kHz."""
    sound = source if isinstance(source, Sound) else open_recording(source)[-1]
    return np.concatenate(list(sound.blocks(8000)))


def see(path, fps=15, short_side=HEIGHT):
    return np.stack(list(open_recording(path)[0].frames(fps, short_side)))


def cut(path, share=0.6):
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    return path


def shipped_backbone():
    seen = [SEEN + name for name in Appearance.shapes()]
    part = Extractor(onnx.load(SHIPPED)).extract_model(["pictures"], seen)
    onnx.helper.set_model_props(part, {"parameters": "0", "flops": "0"})
    return part.SerializeToString()
