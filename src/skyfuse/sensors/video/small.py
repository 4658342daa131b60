"""Small detections: spots that stand out from their surroundings, or from where they were a
moment before, by much more than the clutter in a ring does. Bright and dark count alike."""

import cv2
import numpy as np

from skyfuse.sensors.video.detections import clear, strongest_first, without_rivals
from skyfuse.sensors.video.keys import Key, halved

SMALL_PX = 6
"""The size of a typical spot at the searched size. Each further level doubles it."""
LEVELS = 4
"""What is larger is a large detection."""
RING_BLOCKS = (3, 9)
"""Inner and outer side of the ring, in blocks of 2 x 2 cells. A cell is 2 x 2 pixels."""
WEAKEST = 2.0
FAINT_A_FRAME = 12

_SPOT = np.ones((5, 5), np.uint8)
_NEAR = np.ones((3, 3), np.uint8)


def detect_small(
    key: Key, change: np.ndarray, noise_floor: float, grain: float, most: int
) -> np.ndarray:
    """One for each object, from the level at which it stands out most."""
    moving = _over_clutter(change, max(2 * noise_floor, grain))
    levels = key.pyramid[key.scale.bit_length() :][: LEVELS - 1]
    coarser = ((halved(p, True), halved(p, False)) for p in levels)
    found = []
    for level, (high, low) in enumerate([(key.high, key.low), *coarser]):
        # Top hats answer to spots and not to edges, so a horizon or a wall stays quiet.
        bright = cv2.morphologyEx(high, cv2.MORPH_TOPHAT, _SPOT)
        dark = cv2.morphologyEx(low, cv2.MORPH_BLACKHAT, _SPOT)
        scores = _over_clutter(cv2.max(bright, dark), noise_floor)
        if level:
            moving = halved(moving, True)
        else:
            scores, moving = cv2.max(scores, moving), cv2.dilate(moving, _NEAR)
        peaks = np.flatnonzero(scores >= cv2.max(cv2.dilate(scores, _SPOT), WEAKEST))
        if len(peaks):
            y, x = np.divmod(peaks, scores.shape[1])
            px, sign = key.scale << level, np.sign(bright[y, x] - dark[y, x].astype(float))
            size = np.full(len(x), SMALL_PX * px)
            columns = (2 * x + 1) * px - 0.5, (2 * y + 1) * px - 0.5, size, size
            found.append(np.array([*columns, scores[y, x], moving[y, x], sign]).T)
    spots = _best(strongest_first(found), 3 * FAINT_A_FRAME, 2 * most)
    reach = 4 * key.scale + np.maximum.outer(spots["w"], spots["w"]) / 2
    near = [np.abs(np.subtract.outer(spots[axis], spots[axis])) <= reach for axis in "xy"]
    return _best(without_rivals(spots, near[0] & near[1]), FAINT_A_FRAME, most)


def _best(spots: np.ndarray, faint: int, most: int) -> np.ndarray:
    return spots[(np.arange(len(spots)) < faint) | clear(spots["score"], spots["change"])][:most]


def _over_clutter(cells: np.ndarray, noise_floor: float) -> np.ndarray:
    """Each cell's response over the root mean square of those in its ring."""
    height, width = cells.shape
    values = cells.astype(np.float32)
    power = cv2.resize(values * values, ((width + 1) // 2, (height + 1) // 2))
    inner, outer = RING_BLOCKS
    weight = 1 / (outer**2 - inner**2)
    ring = cv2.addWeighted(
        cv2.blur(power, (outer, outer)), outer**2 * weight,
        cv2.blur(power, (inner, inner)), -(inner**2) * weight,
        noise_floor**2,
    )  # fmt: skip
    return values * cv2.resize(1 / np.sqrt(ring), (width, height))
