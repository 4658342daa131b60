"""A model with made-up answers, and small recordings, to test everything around the real model.

Run as a script, this is the `skyfuse` command with that model.
"""

import sys
import time
import wave
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from making import ffmpeg
from skyfuse.engine.results import Box, Prediction, Rate, Segment, Timeline, Track
from skyfuse.engine.updates import Change
from skyfuse.read import Video, open_recording
from skyfuse.vocabulary import SkyfuseError

CLASSES = ["airplane", "background", "bird", "drone", "helicopter"]
CONFIDENCE = 0.8


def made_up(inputs=("clip.mp4",), sensors=("visible",), duration_s=4.0, segments=(), tracks=()):
    """A prediction whose label and timeline agree with the given segments."""

    def shares(label):
        return {name: CONFIDENCE if name == label else 0.05 for name in CLASSES}

    edges_s = np.append(np.arange(0, duration_s, 2.0), duration_s)
    windows = np.tile(list(shares("background").values()), (len(edges_s) - 1, 1))
    for segment in segments:
        inside = (edges_s[1:] > segment.start_s) & (edges_s[:-1] < segment.end_s)
        windows[inside] = list(shares(segment.label).values())
    label = segments[0].label if segments else "background"
    return Prediction(
        list(inputs),
        list(sensors),
        duration_s,
        label,
        shares(label),
        list(segments),
        [replace(each, id=number) for number, each in enumerate(tracks, 1)],
        {sensor: shares(label) for sensor in sensors},
        Timeline(edges_s, windows, dict.fromkeys(sensors, windows)),
        changes=[
            Change("end", n, duration_s, each, (0,), windows[0], {sensors[0]: windows[0]})
            for n, each in enumerate(segments)
        ],
    )


def track(label="drone", start_s=0.0, end_s=1.0, video=0, confidence=CONFIDENCE):
    """A box of 10 x 8 pixels that moves from x = 40 to x = 60, seen five times a second."""
    places = np.linspace((start_s, 40), (end_s, 60), max(round(5 * (end_s - start_s)), 1) + 1)
    boxes = [Box(time_s, x, 70, 10, 8) for time_s, x in places.tolist()]
    return Track(label, confidence, boxes, video, np.tile(np.arange(32, dtype=np.uint8), (32, 1)))


class Model:
    """Finds a drone in the first second of anything. Some file names make it misbehave."""

    runtime = SimpleNamespace(network=None)

    def __init__(self, path=None, threads=None):
        if path is not None and Path(path).read_text() != "model":
            raise SkyfuseError("the model file is damaged")

    def predict(
        self, *inputs, sensor=None, rate=None, min_confidence=None, progress=None, masks=()
    ):
        names = {path.stem for path in inputs}
        if "crash" in names:
            raise ZeroDivisionError("made up")
        while "endless" in names:
            progress(1.0, None)
            time.sleep(0.01)
        opened = (open_recording(path, sensor, rate) for path in inputs)
        sources = [(n, source) for n, own in enumerate(opened) for source in own]
        duration_s = max(source.duration_s for _, source in sources)
        progress(duration_s, duration_s)
        rates = [Rate(n, s.rate, s.rate_origin, s.sensor) for n, s in sources if s.rate_origin]
        tracks = [track(video=n) for n, source in sources if isinstance(source, Video)]
        segment = Segment(0.0, 1.0, "drone", CONFIDENCE, 1, tuple(range(1, len(tracks) + 1)))
        found = made_up(
            map(str, inputs),
            list(dict.fromkeys(source.sensor for _, source in sources)),
            duration_s,
            [segment] if (min_confidence or 0) < CONFIDENCE else [],
            tracks,
        )
        return replace(found, rates=rates)


def write_sound(path, samples=None, rate=8000):
    """A WAV of `samples` [n, channels] between -1 and 1, or else of a 2 s tone."""
    if samples is None:
        samples = np.sin(np.arange(2 * rate))[:, None] / 2
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def write_video(path, sound=False):
    """2 s of plain blue sky, 160 x 120 at 10 frames a second."""
    inputs = "-f lavfi -i color=0x6090e0:160x120:10" + " -f lavfi -i sine=1000" * sound
    ffmpeg(inputs, "-t 2 -pix_fmt yuv420p -preset ultrafast", path.absolute())
    return path


if __name__ == "__main__":
    from skyfuse.cli import main

    sys.modules["skyfuse.engine.model"] = sys.modules[__name__]
    main()
