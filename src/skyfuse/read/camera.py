"""Tells a thermal camera from a visible one by its pictures.

A thermal camera measures one value a pixel, so its picture is grey or follows a palette.
Even an overcast sky leaves faint, uneven colour in a visible one.
"""

import numpy as np

from skyfuse.vocabulary import Sensor

_SAMPLED_PIXELS = 20_000
_LUMA_BAND = 4
_GREY_UNEVEN_SHARE = 0.2
_PALETTE_MISFIT = 0.2
# In 8-bit levels of colour difference.
_GREY_TINT = 4
"""Each copy through RGB may add a level, as OpenCV's does."""
_PALETTE_SATURATION = 30
_RAINBOW_SATURATION = 70
_RAINBOW_SPREAD = 28


def recognise(luma: np.ndarray, chroma: np.ndarray | None) -> Sensor:
    """From pictures and their colour planes, as `Pictures` has them."""
    if chroma is None:
        return "thermal"
    rows, columns = luma.shape[1] // 2, luma.shape[2] // 2
    step = max(1, round((len(luma) * rows * columns / _SAMPLED_PIXELS) ** 0.5))
    unit = 1 if luma.dtype == np.uint8 else 256
    grey = luma[:, : 2 * rows : 2 * step, : 2 * columns : 2 * step].ravel() // unit
    planes = chroma[:, :, :rows:step, :columns:step].swapaxes(0, 1).reshape(2, -1)
    colour = np.round(planes)
    return "thermal" if _is_grey(colour) or _is_palette(grey, colour) else "visible"


def _is_grey(colour: np.ndarray) -> bool:
    tint = np.median(colour, axis=1, keepdims=True)
    uneven = (colour != tint).any(axis=0)
    return bool(np.abs(tint).max() <= _GREY_TINT and uneven.mean() < _GREY_UNEVEN_SHARE)


def _is_palette(grey: np.ndarray, colour: np.ndarray) -> bool:
    """Whether vivid colours follow from brightness alone, or are more garish than a landscape's."""
    spread = np.sqrt(colour.var(axis=1).sum())
    saturation = np.hypot(*colour)
    if spread > _RAINBOW_SPREAD and np.quantile(saturation, 0.9) > _RAINBOW_SATURATION:
        return True
    band = grey // _LUMA_BAND
    counts = np.bincount(band).clip(1)
    expected = np.stack([(np.bincount(band, plane) / counts)[band] for plane in colour])
    follows = np.hypot(*(colour - expected)).mean() < _PALETTE_MISFIT * spread
    # The blue of a clear sky follows from its brightness too.
    blue, red = colour
    vivid = (saturation > _PALETTE_SATURATION) & ((blue <= 0) | (red > 0.1 * blue))
    return bool(follows and vivid.mean() > 0.1)
