"""Gives one object one track, once the encoder has said which tracks are targets."""

import numpy as np

from skyfuse.sensors.video.detections import overlaps

INSIDE = 0.6
BENEFIT = 2.5
"""The log odds by which a part may look surer than the whole that holds it."""
SPECK_PX = 40
"""Within a smaller box there are no parts to tell from a whole, only finer and coarser outlines."""


def within(boxes: np.ndarray) -> np.ndarray:
    """From boxes [tracks, keys, 4], whether one track rides along inside another [one, other]."""
    seen = np.isfinite(boxes[..., 0])
    together = (seen[:, None] & seen).sum(axis=2)
    inside = (overlaps(boxes[:, None], boxes)[0] > INSIDE).sum(axis=2) > 0.6 * together
    inside &= together >= 0.5 * seen.sum(axis=1, keepdims=True)
    np.fill_diagonal(inside, False)
    return inside


def wholes(boxes: np.ndarray, log_odds: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    """Which rows neither lie within a target, nor merely surround one, nor double a surer one."""
    stays = np.ones(len(boxes), bool)
    if len(boxes) < 2:
        return stays
    inside, seen = within(boxes), np.isfinite(boxes[..., 0])
    ranks, small = (
        np.argsort(np.argsort(-log_odds, kind="stable")),
        ~(boxes[..., 2:] >= SPECK_PX).any(axis=(1, 2)),
    )
    doubles = (tracks[:, None] == tracks) & ((seen[:, None] & seen).sum(axis=2) > 1)
    doubles &= ranks[:, None] > ranks
    stays &= ~(doubles & np.outer(small, small)).any(axis=1)
    areas = np.nansum(boxes[..., 2:].prod(axis=2), axis=1) / seen.sum(axis=1).clip(1)
    for outer in np.argsort(-areas, kind="stable").tolist():
        parts = inside[:, outer] & stays
        if stays[outer] and parts.any():
            if log_odds[outer] > max(min(log_odds[parts].max() - BENEFIT, 1), -1):
                stays[parts] = False
            elif log_odds[parts].max() > 0:
                stays[outer] = False
    return stays & ~(doubles & stays).any(axis=1)
