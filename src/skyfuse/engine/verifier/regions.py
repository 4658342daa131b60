"""Cuts out what the verifier looks at, and finds and follows what it has seen there.

Boxes are (x, y, w, h) in the pixels of the frames.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from skyfuse.engine.verifier.network import PATCHES, SIDE_PX

CONTEXT = 1.7
"""A region's side over its object's."""
MOST_UNLIKE = 1.8
"""The ratio of sizes up to which two boxes around one place are of one object."""
TEMPLATE_PX, LIKE = 48, 0.5
"""What is followed is reduced to this size, and is lost where it correlates less than this."""


def extents(boxes: np.ndarray | None) -> np.ndarray:
    """Of tracks [tracks, keys, 4]."""
    return np.nan_to_num(np.asarray(boxes)[..., 2:]).max(axis=(1, 2), initial=0)


def of_a_size(one: float, other: float) -> bool:
    return max(one, other) < MOST_UNLIKE * min(one, other)


def alike(one: np.ndarray, other: np.ndarray) -> bool:
    apart = np.abs(one[:2] + one[2:] / 2 - other[:2] - other[2:] / 2)
    near = (apart < np.maximum(one[2:], other[2:]) / 2).all()
    return bool(near) and of_a_size(one[2:].max(), other[2:].max())


def around(box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A square, as far as the frame has room for one."""
    limits = np.array(shape[1::-1])
    sides = np.minimum(CONTEXT * box[2:].max(), limits)
    return np.rint([*(box[:2] + (box[2:] - sides) / 2).clip(0, limits - sides), *sides]).astype(int)


def picture_of(frame: np.ndarray, region: np.ndarray, side_px: int = SIDE_PX) -> np.ndarray:
    x, y, w, h = region.tolist()
    quality = cv2.INTER_AREA if min(w, h) > side_px else cv2.INTER_CUBIC
    return cv2.resize(frame[y : y + h, x : x + w], (side_px, side_px), interpolation=quality)


def patches_of(box: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Those of a region's picture [rows, columns] that lie in a box or beside it."""
    centres = region[:2] + (np.arange(PATCHES)[:, None] + 0.5) * region[2:] / PATCHES
    apart = np.abs(centres - box[:2] - box[2:] / 2)
    columns, rows = (apart <= np.maximum(box[2:] / 2 + region[2:] / PATCHES, apart.min(axis=0))).T
    return rows[:, None] & columns


def located(places: np.ndarray, picture: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The box of what a look was about. Patches are coarse, so the edges within them settle it."""
    chances = cv2.resize(places.astype(np.float32), (SIDE_PX, SIDE_PX))
    edges = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    strength = (edges + 1.0) * (chances >= chances.max() / 2)
    joined = cv2.morphologyEx(
        (strength > strength.max() / 5).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)
    )
    _, islands, boxes, _ = cv2.connectedComponentsWithStats(joined)
    best = 1 + np.bincount(islands.ravel(), (strength * chances**2).ravel())[1:].argmax()
    return boxes[best, :4] * np.tile(region[2:], 2) / SIDE_PX + (*region[:2], 0, 0)


def followed(frames: Sequence[np.ndarray], start: int, box: np.ndarray) -> np.ndarray:
    """A box of one frame in each of the others [frames, 4], and NaN from where it is lost."""
    scale, boxes = min(TEMPLATE_PX / box[2:].max(), 1), np.full((len(frames), 4), np.nan)

    def reduced(index: int, region: np.ndarray) -> np.ndarray:
        x, y, w, h = np.rint(region).astype(int).tolist()
        size = max(round(w * scale), 1), max(round(h * scale), 1)
        return cv2.resize(frames[index][y : y + h, x : x + w], size, interpolation=cv2.INTER_AREA)

    boxes[start], template = box, reduced(start, box)
    for step in (1, -1):
        for index in range(start + step, len(frames) if step > 0 else -1, step):
            region = around(boxes[index - step], frames[index].shape)
            scores = cv2.matchTemplate(reduced(index, region), template, cv2.TM_CCOEFF_NORMED)
            _, best, _, corner = cv2.minMaxLoc(scores)
            if best < LIKE:
                break
            boxes[index] = *(region[:2] + np.divide(corner, scale)), *box[2:]
    return boxes
