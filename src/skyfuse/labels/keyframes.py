"""Boxes between the key frames of a track, as annotation tools show them."""

import numpy as np

from skyfuse.labels.boxes import Box, Frames

MOST_FRAMES = 5_000_000
"""Two days of video. A larger number is a fault, and would fill the memory."""


def fill(frames: Frames, start: tuple[int, Box], end: tuple[int, Box], stop: int) -> None:
    """Add a box to each frame from `start`'s and before `stop`, on its way to `end`."""
    (first, box), (last, goal) = start, end
    step = np.subtract(goal[1:], box[1:]) / max(last - first, 1)
    for frame in range(first, stop):
        place = np.add(box[1:], (frame - first) * step).tolist()
        frames.boxes.setdefault(frame, []).append(Box(box.label, *place))
