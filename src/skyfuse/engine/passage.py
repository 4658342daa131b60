"""One target's stay: what it is, and whether another has taken its place."""

from typing import NamedTuple

import numpy as np

from skyfuse.engine.odds import Scale
from skyfuse.engine.results import Segment
from skyfuse.sensors.common.windows import Span

CHANGING = 7.0
"""How much better, in log probability, two classes in turn must explain the windows than one."""
FEWEST_BEFORE = 2
OPEN_WINDOWS = 8
"""The latest windows, which a slower source can still add to. Earlier ones are only a sum."""


class _Window(NamedTuple):
    span: Span
    evidence: np.ndarray


class Passage:
    def __init__(self, number: int, scale: Scale, after_s: float = -np.inf) -> None:
        self.number, self._scale = number, scale
        self.open_from_s = after_s
        self.end_s = -np.inf
        self._start_s = np.inf
        self._open: dict[float, _Window] = {}
        self._sum, self._count = np.zeros(len(scale.classes)), 0

    def add(self, span: Span, evidence: np.ndarray) -> None:
        """A window that is given again replaces itself."""
        self._open[span.start_s] = _Window(span, evidence)
        self._open = dict(sorted(self._open.items()))
        self._start_s, self.end_s = min(self._start_s, span.start_s), max(self.end_s, span.end_s)
        if len(self._open) > OPEN_WINDOWS:
            oldest = self._open.pop(min(self._open))
            self._sum, self._count = self._sum + oldest.evidence, self._count + 1
            self.open_from_s = oldest.span.end_s

    @property
    def evidence(self) -> np.ndarray:
        total = self._sum + sum(window.evidence for window in self._open.values())
        return total / (self._count + len(self._open))

    @property
    def segment(self) -> Segment:
        return Segment(float(self._start_s), float(self.end_s), *self._scale.name(self.evidence))

    @property
    def wavering(self) -> bool:
        """Whether the latest window is so clearly of another class that one more might tell."""
        return self._gains().get(max(self._open), 0) > CHANGING / 2

    def split(self, second_opinion: np.ndarray | float = 0.0) -> "Passage | None":
        """Give up the latest windows to a new passage, if they show another class."""
        gains = self._gains(second_opinion)
        if max(gains.values(), default=0) <= CHANGING:
            return None
        cut_s = max(gains, key=gains.__getitem__)
        successor = Passage(self.number + 1, self._scale, cut_s)
        for start_s in [each for each in self._open if each >= cut_s]:
            successor.add(*self._open.pop(start_s))
        self.end_s = self._open[max(self._open)].span.end_s if self._open else self.open_from_s
        return successor

    def _gains(self, second_opinion: np.ndarray | float = 0.0) -> dict[float, float]:
        """For each open window, what a change of class at its start would explain."""
        evidence = np.array([window.evidence for window in self._open.values()])
        before = self._sum + evidence.cumsum(axis=0) - evidence
        after = evidence[::-1].cumsum(axis=0)[::-1] + second_opinion
        best = [self._scale.flying(part).max(axis=1) for part in (before, after, before + after)]
        gains = dict(zip(self._open, (best[0] + best[1] - best[2]).tolist(), strict=True))
        return dict(list(gains.items())[max(FEWEST_BEFORE - self._count, 0) :])
