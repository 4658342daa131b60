"""An event's tracks as the store holds them: long ones thinned, with their gaps still plain.

Boxes are rows of (time_s, x, y, w, h), in order of time.
"""

from collections.abc import Sequence

import numpy as np

from skyfuse.output.gaps import split_at_gaps
from skyfuse.sensors.video.settings import KEY_S

MOST_BOXES = 600
FEWEST_STEPS = 4
"""Of a thinned run. With fewer, `runs` would take its long steps for gaps."""


def runs(boxes: Sequence[Sequence[float]] | np.ndarray) -> list[list[list[float]]]:
    """A track's rows, split where its target was not detected. Interpolate only within a run."""
    return [run.tolist() for run in _runs(np.array(boxes, float))] if len(boxes) else []


def thinned(boxes: np.ndarray) -> np.ndarray:
    """At most `MOST_BOXES`, with the same gaps. It may be added to, and thinned again."""
    if len(boxes) <= MOST_BOXES:
        return boxes
    kept, stride = _runs(boxes), 2
    while sum(map(len, kept)) > MOST_BOXES and stride * KEY_S < np.ptp(boxes[:, 0]):
        kept, stride = [_every(stride, run) for run in kept], 2 * stride
    # A target that keeps coming and going loses whole runs, which only widens gaps.
    while sum(map(len, kept)) > MOST_BOXES and len(kept) > 2:
        del kept[1:-1:2]
    return np.vstack(kept)


def _runs(boxes: np.ndarray) -> list[np.ndarray]:
    """A long step is due to thinning if the two steps before it, or after it, are as long."""
    steps_s = np.pad(np.diff(boxes[:, 0]), 2, constant_values=KEY_S)
    shorter_s = np.minimum(steps_s[:-1], steps_s[1:])
    return split_at_gaps(boxes, np.maximum(shorter_s[:-3], shorter_s[3:]).clip(KEY_S))


def _every(stride: int, run: np.ndarray) -> np.ndarray:
    """Two boxes stay at each end, so that the steps beside a gap are short."""
    keys = np.rint((run[1:-1, 0] - run[1:2, 0]) / KEY_S).astype(int)
    if not len(keys) or keys[-1] < FEWEST_STEPS * stride:
        return run
    # What was added to a thinned run is thinned as much.
    stride = max(stride, 2 ** round(np.log2(max(keys[:FEWEST_STEPS][-1] / (FEWEST_STEPS - 1), 1))))
    first_of_stride = np.diff(keys // stride, prepend=-1) > 0
    return np.vstack([run[:1], run[1:-2][first_of_stride[:-1]], run[-2:]])
