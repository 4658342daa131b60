"""Gives one object one track, once the network has said which tracks are flyers."""

import numpy as np

from skyfuse.sensors.video.proposals import overlaps

INSIDE = 0.6
BENEFIT = 2.5
"""The log odds by which a part may look surer than the whole that holds it."""


def wholes(boxes: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Which tracks [tracks, keys, 4] neither lie within a flyer nor merely surround one."""
    stays = np.ones(len(boxes), bool)
    if len(boxes) < 2:
        return stays
    seen = np.isfinite(boxes[..., 0])
    together = (seen[:, None] & seen).sum(axis=2)
    within = (overlaps(boxes[:, None], boxes)[0] > INSIDE).sum(axis=2) > 0.6 * together
    within &= together >= 0.5 * seen.sum(axis=1, keepdims=True)
    np.fill_diagonal(within, False)
    areas = np.nansum(boxes[..., 2:].prod(axis=2), axis=1) / seen.sum(axis=1).clip(1)
    for outer in np.argsort(-areas, kind="stable").tolist():
        parts = within[:, outer] & stays
        if stays[outer] and parts.any():
            if log_odds[outer] > max(min(log_odds[parts].max() - BENEFIT, 1), -1):
                stays[parts] = False
            elif log_odds[parts].max() > 0:
                stays[outer] = False
    return stays
