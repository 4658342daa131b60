"""Areas of a camera's picture in which tracks are passed over."""

from collections.abc import Callable, Sequence

import numpy as np

from skyfuse.read import Placement

Polygons = Sequence[Sequence[tuple[float, float]]]
"""Corners are shares of the displayed picture's width and height."""
Mask = Callable[[np.ndarray], np.ndarray]
"""Says from their boxes [tracks, keys, 4] which tracks are passed over."""


def masked(
    masks: Polygons, placement: Placement, size: tuple[int, int], tracks: np.ndarray
) -> np.ndarray:
    """Of boxes [tracks, keys, 4]: the tracks whose centres lie mostly in the masks."""
    if not masks:
        return np.zeros(len(tracks), bool)
    # OpenCV is slow to load, and sound does without.
    import cv2

    areas = [np.multiply(area, size).astype(np.float32) for area in masks]
    centres = (tracks[..., :2] + tracks[..., 2:] / 2) * placement[2:] + placement[:2]

    def inside(centre: list[float]) -> bool:
        return any(cv2.pointPolygonTest(area, centre, False) >= 0 for area in areas)

    known = (own[np.isfinite(own[:, 0])].tolist() for own in centres)
    return np.array([2 * sum(map(inside, own)) > len(own) for own in known], bool)
