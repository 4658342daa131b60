"""Lets a recorded target cross its own mirror image, to see whether each keeps its id."""

import numpy as np

from skyfuse.pipeline.evaluation.tracking import identity_counts
from skyfuse.pipeline.robustness.alterations import crossing
from skyfuse.pipeline.robustness.trials import Trial
from skyfuse.sensors.video.settings import FPS

APART = 1
"""The target must fly so many of its box's widths before the meeting, and as many after it."""


def try_crossing(trial: Trial) -> list[dict[str, int]]:
    boxes = trial.boxes(len(frames := trial.opening()))
    if not np.isfinite(boxes).all() or not trial.annotated.start_s.is_unique:  # type: ignore[union-attr]
        return []
    before, after = np.diff(boxes[[0, len(boxes) // 2, -1], 0]) / np.median(boxes[:, 2])
    if before * after < 0 or min(abs(before), abs(after)) < APART:
        return []
    both, mirrored = crossing(frames, boxes)
    timed = (np.column_stack([np.arange(len(boxes)) / FPS, each]) for each in (boxes, mirrored))
    found = trial.predict("crossing", lambda _: both).tracks
    objects = [each[np.isfinite(each[:, 1])] for each in timed]
    return [identity_counts(objects, [each.boxes for each in found])]
