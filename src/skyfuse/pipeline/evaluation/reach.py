"""Measures how small and how faint a drone may be, on real recordings that are made so."""

from collections.abc import Iterator

import numpy as np
import soxr

from skyfuse.pipeline.evaluation.trials import Trial
from skyfuse.pipeline.simulate.conditions import add_noise, farther
from skyfuse.pipeline.simulate.hard_scenes import slowed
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
        small = farther(frames, width / own_px)
        for fps in RATES:
            answer = trial.predict(slowed(small, fps), fps).label
            yield f"noticed_at_{width:02}_px_{fps:02}_fps", answer != BACKGROUND
            yield f"named_at_{width:02}_px_{fps:02}_fps", answer == DRONE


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
    yield "cut_at_4_khz", trial.predict(cheap, CHEAP_RATE).label == DRONE
    if trial.everyday:
        other = trial.opening(trial.everyday)
        for db in SNRS_DB:
            yield f"at_{db}_db", trial.predict(add_noise(sound, other, db)).label == DRONE
