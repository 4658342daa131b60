"""A track outlasts a few seconds in which its target was not detected. It has no box there.

Boxes are rows of (time_s, x, y, w, h), in order of time.
"""

import numpy as np

from skyfuse.sensors.video.settings import KEY_S


def longest_step_s(usual_s: np.ndarray | float = KEY_S) -> np.ndarray | float:
    """Boxes further apart have a gap between them. One missed key frame is none."""
    return 1.5 * usual_s + KEY_S


def split_at_gaps(boxes: np.ndarray, usual_s: np.ndarray | float = KEY_S) -> list[np.ndarray]:
    """`usual_s` is the time from box to box where nothing is missing, overall or at each step."""
    gaps = np.diff(boxes[:, 0]) > longest_step_s(usual_s)
    return np.split(boxes, np.flatnonzero(gaps) + 1)


def on_frames(run: np.ndarray, fps: float, last_frame: int) -> np.ndarray:
    """Boxes without a gap, as rows of (frame, x, y, w, h) for each frame that they span."""
    times_s, *sides = run.T
    first, last = np.rint(times_s[[0, -1]] * fps)
    frames = np.arange(max(first, 0), min(last, last_frame) + 1)
    return np.column_stack([frames, *(np.interp(frames / fps, times_s, side) for side in sides)])
