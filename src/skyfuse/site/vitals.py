"""Notices a sensor that delivers, but senses nothing."""

import zlib
from collections import deque

import numpy as np

from skyfuse.read import Block
from skyfuse.site.health import Condition

BLANK_S, FROZEN_S = 10, 15
_DARK, _DARK_SHARE = 4, 0.98
"""The rest may be a caption."""
_CODEC_NOISE, _CODEC_PHASES = 24, 4
_SILENCE = 1e-6


class Vitals:
    """Of one track. It counts the seconds that it has been shown, so a gap proves nothing."""

    def __init__(self) -> None:
        self.condition: Condition | None = None
        self._second = self._blank = self._stale = 0
        self._marks: deque[int] = deque(maxlen=4 * FROZEN_S)
        self._last: np.ndarray | None = None

    def add(self, block: Block) -> None:
        samples, is_new = block.samples, int(block.time_s) != self._second
        self._second = int(block.time_s)
        if samples.ndim < 3:
            self._blank = (self._blank + is_new) * (np.ptp(samples, axis=0).max() < _SILENCE)
            silent = self._blank >= BLANK_S
            self.condition = Condition("silent", "its sound is only zeros") if silent else None
        elif is_new:
            self.condition = self._look_at(samples[0, ::2, ::2].astype(np.int16))

    def _look_at(self, picture: np.ndarray) -> Condition | None:
        self._blank = (self._blank + 1) * ((picture[::4] < _DARK).mean() > _DARK_SHARE)
        # An encoder turns one picture into a few that come round again. A lens never repeats.
        mark, last = zlib.crc32(picture.data), self._last
        if last is None or last.shape != picture.shape or abs(picture - last).max() > _CODEC_NOISE:
            self._stale = 0
        else:
            self._stale = min(
                max(self._stale + (1 if mark in self._marks else -3), 0), 2 * FROZEN_S
            )
        self._marks.append(mark)
        self._last = picture
        if self._blank >= BLANK_S:
            return Condition("black", "its picture is black")
        few = len(set(list(self._marks)[-FROZEN_S:])) <= _CODEC_PHASES
        if (self._stale >= FROZEN_S and few) or (self._stale and self.condition):
            return Condition("frozen", "its picture does not change")
        return None
