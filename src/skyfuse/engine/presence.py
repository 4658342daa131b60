"""Decides from one source alone, looking only backwards, whether something flies."""

import math
from collections import deque

import numpy as np

from skyfuse.engine.looks import Look
from skyfuse.engine.model_file import LOWEST_THRESHOLD
from skyfuse.engine.odds import Scale
from skyfuse.sensors.common.windows import SHORTEST_TAIL_S

ANNOUNCING = 4.0
"""The log odds beyond the threshold that successive windows must add up to."""
FEWEST_LOOKS = 2
LONGEST_SUSPENSE = 16
MISSES_TO_END = 3
"""Main windows. A target that is hidden for a moment makes one segment, not two."""


class Presence:
    """A cumulative sum test. It is quick for a clear target, and takes longer over a faint one.

    Bridging windows are looked at only around a main one that suggests a new target, so they halve
    the delay and cost next to nothing.
    """

    def __init__(self, scale: Scale, threshold: float) -> None:
        self.active = False
        self.misses = 0
        self.bridge: Look | None = None
        """The latest look, if it was a bridging one."""
        self._scale, self._bar = scale, _log_odds(threshold)
        self._suspects: deque[Look] = deque(maxlen=LONGEST_SUSPENSE)
        self._score = 0.0
        self._unannounced: list[Look] | None = []
        """All the main windows of a stream that is still short and has had no target."""

    def add(self, look: Look) -> list[Look]:
        """The main windows that are now known to show a target."""
        before, self.bridge = self.bridge, look if look.span.bridging else None
        if self.active:
            return self._follow(look)
        if self._unannounced is not None and not look.span.bridging:
            self._unannounced.append(look)
            if len(self._unannounced) > LONGEST_SUSPENSE:
                self._unannounced = None
        if not self._suspects:
            if look.span.bridging:
                return []
            if before and self.margin(look) > 0 and self.margin(before) > 0:
                self._weigh(before)
        self._weigh(look)
        enough = len(self._suspects) >= FEWEST_LOOKS and self._score >= ANNOUNCING
        return self._announce() if enough else []

    def finish(self) -> list[Look]:
        """A short stream may end before the sum is reached. It is then judged as a whole."""
        shown = self._as_a_whole()
        if shown and self._unannounced:
            self.active, self.misses = True, int(self._unannounced[-1] not in shown)
        return shown

    def suspects_before(self, time_s: float) -> bool:
        """Whether it may yet announce a target that was already there."""
        return any(look.span.start_s < time_s for look in (*self._suspects, *self._as_a_whole()))

    def _as_a_whole(self) -> list[Look]:
        if not self._unannounced:
            return []
        pooled = np.mean([look.opinion.evidence for look in self._unannounced], axis=0)
        flies = _log_odds(self._scale.flies(pooled)) > self._bar
        return [look for look in self._unannounced if flies and self._stays(look)]

    def margin(self, look: Look) -> float:
        return _log_odds(self._scale.flies(look.opinion.evidence)) - self._bar

    def _weigh(self, look: Look) -> None:
        # A stream's last window reaches back, and must not be its own second witness.
        if self._suspects and look.span.first_s - self._suspects[-1].span.first_s < SHORTEST_TAIL_S:
            self._score -= self.margin(self._suspects.pop())
        margin = self.margin(look)
        self._score += margin
        if self._score <= 0:
            self._suspects.clear()
            self._score = 0.0
        elif margin > 0:
            self._suspects.append(look)

    def _announce(self) -> list[Look]:
        shown = [look for look in self._suspects if not look.span.bridging]
        if shown:
            self.active, self.misses, self._score, self._unannounced = True, 0, 0.0, None
            self._suspects.clear()
        return shown

    def _follow(self, look: Look) -> list[Look]:
        if look.span.bridging:
            return []
        self.misses = 0 if self._stays(look) else self.misses + 1
        self.active = self.misses < MISSES_TO_END
        return [] if self.misses else [look]

    def _stays(self, look: Look) -> bool:
        """Staying takes less than appearing, or a target near the threshold would come and go."""
        return self._scale.flies(look.opinion.evidence) > LOWEST_THRESHOLD


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-9), 1 - 1e-9)
    return math.log(bounded / (1 - bounded))
