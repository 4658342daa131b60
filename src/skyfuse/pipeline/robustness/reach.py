"""Measures how small and how faint a drone may be, on real recordings that are made so."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import soxr

from skyfuse.pipeline.robustness.alterations import slowed
from skyfuse.pipeline.robustness.trials import Trial
from skyfuse.pipeline.simulate.conditions import farther
from skyfuse.read import limits
from skyfuse.sensors.video.contrast import border_level
from skyfuse.vocabulary import BACKGROUND, DRONE

WIDTHS_PX = (3, 5, 8, 12, 18)
RATES = (1, 5, 15)
SNRS_DB = (10, 5, 0, -5, -10)
CHEAP_RATE = 8000
OUTLINE = 0.25
"""The share of its peak contrast at which a drone ends."""


def by_size(trial: Trial, frames: np.ndarray, boxes: np.ndarray) -> Iterator[tuple[str, bool]]:
    """Whether it is noticed and whether it is named, at each width that is at most its own."""
    own_px = width_px(frames, boxes)
    for width in WIDTHS_PX:
        if width > own_px or min(frames.shape[1:]) * width / own_px < limits.MIN_SIDE_PX + 1:
            continue
        small = cache(partial(farther, frames, width / own_px))
        for fps in RATES:
            alter = partial(thinned, small, fps)
            answer = trial.predict(f"{width}_px_{fps}_fps", alter, fps).label
            yield f"noticed_at_{width:02}_px_{fps:02}_fps", answer != BACKGROUND
            yield f"named_at_{width:02}_px_{fps:02}_fps", answer == DRONE


def thinned(frames: Callable[[], np.ndarray], fps: int, _: np.random.Generator) -> np.ndarray:
    return slowed(frames(), fps)


def width_px(frames: np.ndarray, boxes: np.ndarray) -> float:
    """Of the object itself: annotated boxes leave a wide margin."""
    widths = []
    for frame, (x, y, w, h) in zip(frames, np.nan_to_num(boxes).clip(0).astype(int), strict=True):
        if (part := frame[y : y + h, x : x + w]).size:
            contrast = np.abs(part - border_level(part)).max(axis=0)
            widths.append(np.ptp(np.flatnonzero(contrast >= OUTLINE * contrast.max())) + 1)
    return float(np.median(widths)) if widths else 0


def by_loudness(trial: Trial, sound: np.ndarray) -> Iterator[tuple[str, bool]]:
    cheap = soxr.resample(sound, trial.front_end.rate, CHEAP_RATE)
    yield "cut_at_4_khz", trial.predict("cheap", lambda _: cheap, CHEAP_RATE).label == DRONE
    for db in SNRS_DB if trial.everyday else ():
        noisy = trial.predict(f"noise_at_{db}_db", partial(trial.under_noise, db))
        yield f"at_{db}_db", noisy.label == DRONE
