"""Cuts small pictures of a target out of frames, and measures them."""

from collections.abc import Sequence

import cv2
import numpy as np

from skyfuse.sensors.video.contrast import border_level
from skyfuse.sensors.video.settings import CROP_PX

_AXIS = np.arange(CROP_PX, dtype=np.float32) - (CROP_PX - 1) / 2
_FOCUS = np.exp(-((np.hypot(_AXIS[:, None], _AXIS) / (0.42 * CROP_PX)) ** 6))


def cut(frame: np.ndarray, centre: np.ndarray, side: float, px: int) -> np.ndarray:
    """A square around a point, `px` wide. Its cost does not grow with `side`."""
    samples = px if side < 1.5 * px else 2 * px
    step, (x, y) = side / samples, centre.tolist()
    half = step * (samples - 1) / 2
    matrix = np.array([[step, 0, x - half], [0, step, y - half]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(frame, matrix, (samples, samples), None, flags, cv2.BORDER_REPLICATE)
    return patch if samples == px else cv2.resize(patch, (px, px))


def cut_from(pyramid: Sequence[np.ndarray], centre: np.ndarray, side: float, px: int) -> np.ndarray:
    """From a level that is coarse enough for no thin part to fall between the samples."""
    level = min(int(side / px / 1.5).bit_length() - 1, len(pyramid) - 1) if side >= 3 * px else 0
    return cut(pyramid[level], (centre + 0.5) / 2**level - 0.5, side / 2**level, px)


def between(times: np.ndarray, known_times: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.array([np.interp(times, known_times, column) for column in known.T]).T


def moments(patches: np.ndarray, sign: int) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's centre of contrast, and its log mass, log peak, log spreads and slant."""
    contrast = (patches - border_level(patches)) * sign
    contrast = np.maximum(contrast, -0.5 * contrast) * _FOCUS
    peak = contrast.max(axis=(1, 2)) + 0.5
    weights = np.maximum(contrast - 0.25 * peak[:, None, None], 0) + 1e-4
    mass = weights.sum(axis=(1, 2))
    columns, rows = weights.sum(axis=1) / mass[:, None], weights.sum(axis=2) / mass[:, None]
    x, y = columns @ _AXIS, rows @ _AXIS
    spread_x = np.sqrt(columns @ _AXIS**2 - x**2 + 0.1)
    spread_y = np.sqrt(rows @ _AXIS**2 - y**2 + 0.1)
    slant = ((weights @ _AXIS) @ _AXIS / mass - x * y) / (spread_x * spread_y)
    shapes = np.column_stack([*np.log([mass, peak, spread_x, spread_y]), slant])
    return np.column_stack([x, y]), shapes
