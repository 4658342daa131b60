"""Where a target may be in one frame. Nothing here learns, so no split can leak through it."""

import numpy as np

FIELDS = ("x", "y", "w", "h", "score", "change", "sign")
DETECTION = np.dtype([(name, float) for name in FIELDS])
"""The centre and size in the frame's pixels; contrast over clutter; change against other frames
over the change around it; and +1 if brighter than its surroundings, -1 if darker."""
CLEAR, MOVING = 5.0, 3.0


def strongest_first(tables: list[np.ndarray]) -> np.ndarray:
    """Detections, from tables with a column for each field."""
    joined = np.concatenate([np.zeros((0, len(FIELDS))), *tables])
    found = np.ascontiguousarray(joined).view(DETECTION)[:, 0]
    return found[np.argsort(-found["score"], kind="stable")]


def clear(score: np.ndarray | float, change: np.ndarray | float) -> np.ndarray:
    """Whatever stands out this much, or moves, is followed however many others there are."""
    return np.logical_or(score > CLEAR, change > MOVING)


def without_rivals(found: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Each one that stays removes its later `rivals` [found, found]."""
    later, stays = np.triu(rivals, 1), np.ones(len(found), bool)
    for index in np.flatnonzero(later.any(axis=1)).tolist():
        if stays[index]:
            stays[later[index]] = False
    return found[stays]


def overlaps(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of boxes [..., (x, y, w, h)]: the share of the first that is common, and that of both."""
    starts = np.maximum(one[..., :2], other[..., :2])
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    common = (ends - starts).clip(0).prod(axis=-1)
    first, second = one[..., 2:].prod(axis=-1), other[..., 2:].prod(axis=-1)
    return common / first, common / (first + second - common)
