"""Turns a thermal camera's raw counts, which use a narrow part of 16 bits, into grey levels."""

import numpy as np

_WHITE = 255
_MARGIN = 0.05
_OUTLIER_SHARE = 0.002
_OUTLIER_SPANS = 3


def used_range(picture: np.ndarray) -> tuple[float, float]:
    """The darkest and the brightest value, short of stuck pixels and the sun."""
    step = max(1, round((picture.size / 4096) ** 0.5))
    sample = np.sort(picture[..., ::step, ::step], axis=None)
    tail = int(_OUTLIER_SHARE * len(sample))
    low, high = float(sample[tail]), float(sample[-1 - tail])
    # A small target is an outlier too, so there is room for it beyond the bulk of the picture.
    room = max(_OUTLIER_SPANS * (high - low), _WHITE)
    near = picture[(picture >= low - room) & (picture <= high + room)]
    return float(near.min()), float(near.max())


class Stretch:
    """Makes 8-bit frames. The mapping holds still while the scene fits, so it adds no flicker."""

    def __init__(self) -> None:
        self._black, self._span = 0.0, 0.0

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        (low, high), black, span = used_range(frame), self._black, self._span
        # Never more than one level a count: that would only enlarge the noise.
        needed = max((high - low) * (1 + 2 * _MARGIN), _WHITE)
        slack = _MARGIN * span
        if low < black - slack or high > black + span + slack or not 0 < span < 3 * needed:
            self._span = _WHITE if high - low <= _WHITE * (1 + _MARGIN) else needed
            self._black = round((low + high - self._span) / 2)
        levels = (frame.astype(np.float32) - self._black) * (_WHITE / self._span) + 0.5
        return levels.clip(0, _WHITE).astype(np.uint8)
