"""Times a model's network."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

from skyfuse.engine.answer import replay
from skyfuse.engine.loading import load
from skyfuse.pipeline.corpus.corpus import EVENT_TRACKS, EVENT_WINDOWS
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.front_ends import FRONT_ENDS
from skyfuse.sensors.video.records import PicturedTracks
from skyfuse.vocabulary import CAMERAS, SENSORS, Sensor

REPEATS = 15


def default_seconds(path: Path) -> float:
    """The network's time for the usual event: each sensor alone, and then all of them fused."""
    runtime, window = load(path, os.cpu_count() or 1), _full_window()
    spans = [Span(at, at + WINDOW_S, at) for at in np.arange(EVENT_WINDOWS) * WINDOW_S]

    def run() -> None:
        each = ((sensor, [(span, rows) for span in spans]) for sensor, rows in window.items())
        replay(runtime, [runtime.encode(*own) for own in each])

    return median_seconds(run)


def _full_window() -> dict[Sensor, Rows]:
    window = {}
    for sensor in SENSORS:
        count = EVENT_TRACKS if sensor in CAMERAS else 1
        record = PicturedTracks if sensor in CAMERAS else FRONT_ENDS[sensor].inputs
        window[sensor] = record.zeros(count)
        for array in window[sensor].arrays().values():
            np.random.default_rng(0).random(dtype=np.float32, out=array)
    return window


def median_seconds(run: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return median(times[1:])
