"""Measures small pictures of a target against the sky at their edges."""

import numpy as np


def border_level(patches: np.ndarray) -> np.ndarray:
    """The median of each patch's outermost pixels: the sky around a target."""
    edges = [patches[..., 0, :], patches[..., -1, :], patches[..., 0], patches[..., -1]]
    border = np.sort(np.concatenate(edges, axis=-1), axis=-1)
    middle = border.shape[-1] // 2
    return border[..., middle - 1 : middle + 1].mean(axis=-1, dtype=np.float32)[..., None, None]


def unit_contrast(patches: np.ndarray, floor: float) -> np.ndarray:
    """Patches [rows, ..., height, width] with the sky at 0 and each row's usual peak at 1."""
    contrast = patches - border_level(patches)
    peaks = np.abs(contrast).max(axis=(-2, -1), keepdims=True)
    return contrast / (peaks.mean(axis=tuple(range(1, peaks.ndim)), keepdims=True) + floor)
