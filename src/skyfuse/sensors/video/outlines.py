"""Finds where a tracklet's object is in each key frame, and how large it is."""

from typing import NamedTuple

import cv2
import numpy as np

from skyfuse.sensors.video.keys import Key
from skyfuse.sensors.video.patches import between, cut_from
from skyfuse.sensors.video.small import SMALL_PX
from skyfuse.sensors.video.tracklets import Tracklet

_PX = 40
_EDGES = np.array([0, 1, 2, -3, -2, -1])
_NEAR = np.ones((3, 3), np.uint8)


class Outline(NamedTuple):
    tracklet: Tracklet
    keys: list[Key]
    """Those in which it was found."""
    centres: np.ndarray
    sizes: np.ndarray
    size: np.ndarray
    isolated: bool

    def boxes(self, times: np.ndarray) -> np.ndarray:
        """(x, y, w, h) in some frames, and NaN before and after the tracklet."""
        own = np.array([key.index for key in self.keys])
        boxes = np.hstack(
            [between(times, own, self.centres - self.size / 2), [self.size] * len(times)]
        )
        boxes[(times < own[0]) | (times > own[-1])] = np.nan
        return boxes


def outline_large(tracklet: Tracklet, searched: list[Key]) -> Outline:
    centres, sizes = (np.column_stack([tracklet.hits[n] for n in pair]) for pair in ("xy", "wh"))
    keys = [searched[index] for index in tracklet.keys]
    return Outline(tracklet, keys, centres, sizes, np.median(sizes, axis=0), True)


def outline_small(tracklet: Tracklet, searched: list[Key]) -> Outline:
    keys = [searched[index] for index in tracklet.keys]
    spots = np.column_stack([tracklet.hits["x"], tracklet.hits["y"]])
    spot_px, middle = float(np.sort(tracklet.hits["w"])[(len(keys) - 1) // 2]), len(keys) // 2
    # A speck in a large picture is smaller than the detector's pixel. And only the tail of a
    # large aircraft may have been detected, so the view widens until there is sky all round.
    finest = SMALL_PX < spot_px == SMALL_PX * keys[0].scale
    for zoom in (0.5, 1, 2, 4) if finest else (1, 2, 4):
        side = 28 * zoom * spot_px / SMALL_PX
        if not _outline(keys[middle], spots[middle], side):
            continue
        outlines = [_outline(key, spot, side) for key, spot in zip(keys, spots, strict=True)]
        known = np.flatnonzero([bool(each) for each in outlines])
        if len(known) > len(keys) / 2:
            found = between(np.arange(len(keys)), known, np.array([o for o in outlines if o]))
            size = np.median(found[known, 2:], axis=0)
            return Outline(
                tracklet, keys, spots + found[:, :2], np.tile(size, (len(keys), 1)), size, True
            )
    return Outline(tracklet, keys, spots, np.full(spots.shape, spot_px), np.full(2, spot_px), False)


def _outline(key: Key, centre: np.ndarray, side: float) -> tuple[float, ...]:
    """The offset and size of the patch that differs from the sky, if the view holds it."""
    patch = cv2.GaussianBlur(cut_from(key.pyramid, centre, side, _PX), (3, 3), 0)
    # Each row has its own sky level, because skies and horizons vary from top to bottom.
    edges = np.sort(patch[:, _EDGES]).astype(np.float32)
    contrast = np.abs(patch - (edges[:, 2:3] + edges[:, 3:4]) / 2)
    _, peak, _, (x, y) = cv2.minMaxLoc(
        contrast[_PX // 2 - 4 : _PX // 2 + 4, _PX // 2 - 4 : _PX // 2 + 4]
    )
    mask = cv2.dilate((contrast >= 0.35 * peak).view(np.uint8), _NEAR)
    seed = x + _PX // 2 - 4, y + _PX // 2 - 4
    _, _, _, (left, top, width, height) = cv2.floodFill(mask, None, seed, (2,), flags=8)
    if min(left, top) == 0 or max(left + width, top + height) == _PX:
        return ()
    found = (
        left + (width - _PX) / 2,
        top + (height - _PX) / 2,
        max(width - 2, 1),
        max(height - 2, 1),
    )
    return tuple(each * side / _PX for each in found)
