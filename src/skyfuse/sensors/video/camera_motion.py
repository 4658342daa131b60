"""Estimates how the camera itself moves, so that a target's own motion is what remains."""

from itertools import pairwise

import cv2
import numpy as np

FEWEST_CORNERS = 10
"""With fewer, the corners may all lie on the target: blank sky says nothing about the camera."""
WORKING_PX = 400


def camera_path(frames: list[np.ndarray]) -> np.ndarray:
    """The backdrop's offset (x, y) in each frame from where it was in the first."""
    scale = 1
    while max(frames[0].shape) > WORKING_PX:
        frames = [cv2.pyrDown(frame) for frame in frames]
        scale *= 2
    path = np.zeros((len(frames), 2), np.float32)
    corners = _corners(frames[0])
    for index, (before, after) in enumerate(pairwise(frames), start=1):
        path[index] = path[index - 1]
        if len(corners) < FEWEST_CORNERS:
            continue
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before, after, corners, corners.copy(), winSize=(11, 11), maxLevel=3
        )
        kept = found.ravel() == 1
        flow = (moved - corners)[kept]
        corners = moved[kept]
        if len(flow) >= FEWEST_CORNERS:
            shift = np.median(flow, axis=0)
            # Corners that follow sensor noise disagree with one another.
            if np.median(np.abs(flow - shift).sum(axis=1)) < 0.5 + 0.1 * np.abs(shift).sum():
                path[index] += shift * scale
    return path


def _corners(frame: np.ndarray) -> np.ndarray:
    """The strongest corner of each cell in a coarse grid, where there is one."""
    strength = cv2.cornerMinEigenVal(cv2.GaussianBlur(frame, (5, 5), 0), 5)
    rows, columns = 6, 8
    height, width = frame.shape[0] // rows, frame.shape[1] // columns
    if not height or not width:
        return np.zeros((0, 2), np.float32)
    grid = strength[: rows * height, : columns * width].reshape(rows, height, columns, width)
    cells = grid.transpose(0, 2, 1, 3).reshape(rows * columns, -1)
    row, column = np.divmod(np.arange(len(cells)), columns)
    y, x = np.divmod(cells.argmax(axis=1), width)
    corners = np.stack([column * width + x, row * height + y], axis=1).astype(np.float32)
    return corners[cells.max(axis=1) > 1e-5]
