"""Finds the part of an annotated clip that never shows a target."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.read import Placement, limits
from skyfuse.sensors.common.windows import Window
from skyfuse.vocabulary import UNSURE

GRID = 16
SMALLEST_CELLS = 5


class Region(NamedTuple):
    """In the displayed picture's pixels."""

    top: int
    bottom: int
    left: int
    right: int

    def of(self, frames: np.ndarray, placement: Placement) -> np.ndarray | None:
        """That part of some frames, unless most of it lay in the bars that they have lost."""
        top, bottom = (max(round((y - placement.y) / placement.scale_y), 0) for y in self[:2])
        left, right = (max(round((x - placement.x) / placement.scale_x), 0) for x in self[2:])
        part = frames[:, top:bottom, left:right]
        return part if min(part.shape[1:3]) >= limits.MIN_SIDE_PX else None

    def window(self, whole: Window, placement: Placement) -> Window:
        def part(colour: Callable[[], np.ndarray]) -> np.ndarray:
            return np.asarray(self.of(colour()[None], placement))[0]

        pieces = [np.asarray(self.of(piece, placement)) for piece in whole.pieces]
        return Window(whole.span, pieces, [own and partial(part, own) for own in whole.colours])


def empty_regions(manifest: pd.DataFrame, labels: pd.DataFrame) -> dict[int, Region | None]:
    """Of the recordings whose every target has a box."""
    boxes, unsure = boxes_by_recording(labels), set(labels.recording[labels.label == UNSURE])
    return {
        row.Index: empty_region(boxes[row.Index][BOX].to_numpy(), row.height, row.width)
        for row in manifest.itertuples()
        if row.Index in boxes and row.Index not in unsure
    }


def empty_region(boxes: np.ndarray, height: int, width: int) -> Region | None:
    """The largest rectangle that no box (x, y, w, h) comes near, unless it is only a sliver."""
    cell = np.array([width, height]) / GRID
    margin = np.maximum(boxes[:, 2:] / 4, 4)
    first = np.floor((boxes[:, :2] - margin) / cell).clip(0, GRID)
    last = np.ceil((boxes[:, :2] + boxes[:, 2:] + margin) / cell).clip(0, GRID)
    taken = np.zeros((GRID, GRID), bool)
    for left, top, right, bottom in np.unique(np.hstack([first, last]).astype(int), axis=0):
        taken[top:bottom, left:right] = True
    spans = [(a, b) for a, b in combinations(range(GRID + 1), 2) if b - a >= SMALLEST_CELLS]
    free = []
    for top, bottom in spans:
        columns = taken[top:bottom].sum(axis=0).tolist()
        free += [
            ((bottom - top) * (b - a), -top, bottom, a, b)
            for a, b in spans
            if not any(columns[a:b])
        ]
    if not free:
        return None
    _, top, bottom, left, right = max(free)
    return Region(
        -top * height // GRID, bottom * height // GRID, left * width // GRID, right * width // GRID
    )
