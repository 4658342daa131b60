"""The condition of one track, from a look at it each second."""

from collections import deque
from collections.abc import Callable

import numpy as np

from skyfuse.read import Block
from skyfuse.site.health.freeze import Freeze
from skyfuse.site.health.lens import Lens
from skyfuse.site.health.states import Condition

BLANK_S = 10
_GAP_S = 20.0
"""In a longer one, night or fog may have come."""
_DARK, _DARK_SHARE = 4, 0.98
"""The rest may be a caption."""
_SILENCE = 1e-6


class Checks:
    """It counts the seconds that it has been shown, so a gap proves nothing."""

    def __init__(self, report: Callable[[Condition | None], None]) -> None:
        self._report = report
        self._condition: Condition | None = None
        self.key_frames_s: deque[float] = deque()
        """Their times, added by whoever reads the track before it adds their blocks."""
        self._second = self._blank = 0
        self._zero = self._looked = 0.0
        self._freeze, self._lens = Freeze(), Lens()

    def resume(self, zero: float) -> None:
        """For the track's next connection or file. A fault holds until that shows it mended.

        `zero` is when its times begin, on any clock that the earlier ones shared.
        """
        self._zero = zero
        self.key_frames_s.clear()
        self._report(self._condition)

    def add(self, block: Block) -> None:
        samples, is_new = block.samples, int(block.time_s) != self._second
        self._second, before = int(block.time_s), self._condition
        if samples.ndim < 3:
            self._blank = (self._blank + is_new) * (np.ptp(samples, axis=0).max() < _SILENCE)
            silent = self._blank >= BLANK_S
            self._condition = Condition("silent", "its sound is only zeros") if silent else None
        elif is_new:
            self._condition = self._look_at(samples[0], block.time_s)
        if self._condition != before:
            self._report(self._condition)

    def _look_at(self, picture: np.ndarray, time_s: float) -> Condition | None:
        if abs(self._zero + time_s - self._looked) > _GAP_S:
            self._lens.forget()
        self._looked, after_key_frame = self._zero + time_s, False
        while self.key_frames_s and self.key_frames_s[0] <= time_s:
            after_key_frame = True
            self.key_frames_s.popleft()
        self._blank = (self._blank + 1) * ((picture[::8, ::2] < _DARK).mean() > _DARK_SHARE)
        frozen, fault = self._freeze.is_frozen(picture, after_key_frame), self._lens.fault(picture)
        if self._blank >= BLANK_S:
            return Condition("black", "its picture is black")
        if fault:
            return Condition("obscured", fault)
        return Condition("frozen", "its picture does not change") if frozen else None
