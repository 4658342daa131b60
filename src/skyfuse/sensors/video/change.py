"""Maps what differs in each key frame from the frames a moment before and after it."""

import cv2
import numpy as np

from skyfuse.sensors.video.keys import Key


def change_of(keys: list[Key], index: int) -> np.ndarray:
    """In cells. Past a window's end, its first key frames stand in for the later ones."""
    key, lag = keys[index], max(round(0.3 * len(keys)), 1)
    others = (keys[(index + step) % len(keys)] for step in (-lag, lag))
    return cv2.min(*(_beyond(key, other) for other in others))


def grain(keys: list[Key]) -> float:
    """About how much the sensor's noise alone makes a cell change, in grey levels.

    Motion also makes frames differ, and texture makes pixels differ. Only noise does both.
    """
    first, last = keys[0].pyramid[0], keys[-1].pyramid[0]
    rows, columns = (slice(0, side - 1, side // 48 + 1) for side in first.shape)
    sample = first[rows, columns]
    others = last[rows, columns], first[1:, 1:][rows, columns]
    return 0.4 * min(float(np.median(cv2.absdiff(sample, other))) for other in others)


def _beyond(key: Key, other: Key) -> np.ndarray:
    """How far each cell lies outside what another frame held within a cell of that place."""
    low, high = other.envelope
    dx, dy = (round(each) for each in ((key.offset - other.offset) / key.scale / 2).tolist())
    height, width = low.shape
    change = np.zeros_like(low)
    if abs(dx) < width and abs(dy) < height:
        here = np.s_[max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)]
        there = np.s_[max(-dy, 0) : height + min(-dy, 0), max(-dx, 0) : width + min(-dx, 0)]
        brighter = cv2.subtract(key.high[here], high[there])
        cv2.max(brighter, cv2.subtract(low[there], key.low[here]), change[here])
    return change
