"""IDF1 (Ristani et al. 2016), as py-motmetrics counts it: how long one id stays on one object."""

from collections.abc import Sequence

import motmetrics
import numpy as np
import pandas as pd

from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.sensors.video.settings import KEY_S

COUNTS = ["idtp", "idfp", "idfn"]


def identity_counts(objects: Sequence[np.ndarray], tracks: Sequence[np.ndarray]) -> dict[str, int]:
    """Each has rows of (time_s, x, y, w, h). They are compared five times a second.

    A track is on an object while its centre lies in the object's box. Annotated boxes are often
    far larger than what they hold, so their overlap would say little.
    """
    true, found = (list(map(_by_key, each)) for each in (objects, tracks))
    counter = motmetrics.MOTAccumulator(auto_id=True)
    for key in sorted({key for each in (*true, *found) for key in each}):
        ids = [[n for n, own in enumerate(side) if key in own] for side in (true, found)]
        boxes, own = (
            np.reshape([side[n][key] for n in numbers], (-1, 4))
            for side, numbers in zip((true, found), ids, strict=True)
        )
        offsets = own[:, :2] + own[:, 2:] / 2 - boxes[:, None, :2]
        inside = ((offsets >= 0) & (offsets <= boxes[:, None, 2:])).all(axis=2)
        counter.update(*ids, np.where(inside, 0, np.nan))
    counts = motmetrics.metrics.create().compute(counter, metrics=COUNTS, return_dataframe=False)
    return {name: int(counts[name]) for name in COUNTS}


def idf1(table: pd.DataFrame) -> Figures:
    right, false, missed = table[COUNTS].sum()
    return {"idf1": 2 * right / max(2 * right + false + missed, 1), "count": len(table)}


def _by_key(boxes: np.ndarray) -> dict[int, np.ndarray]:
    """The box at each key time that has one, to within a frame."""
    keys = boxes[:, 0] / KEY_S
    order = np.argsort(-(off := np.abs(keys - keys.round())), kind="stable")
    return {round(keys[row]): boxes[row, 1:] for row in order if off[row] < 0.2}
