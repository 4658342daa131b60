"""An event: the targets of one class that came together, by whichever sensors."""

from collections import deque

import numpy as np

from skyfuse.engine.odds import DOUBT, softmax
from skyfuse.engine.targets import Target
from skyfuse.engine.updates import Segment
from skyfuse.sensors.video.settings import KEY_S

MOST_TRACKS = 256
"""Of those that have left, the latest are listed."""


class Event:
    def __init__(self, number: int, label: int) -> None:
        self.number, self.label, self.count = number, label, 1
        self.targets: list[Target] = []
        self.arrived_s = -np.inf
        """When its latest new target appeared."""
        self._left: deque[int] = deque(maxlen=MOST_TRACKS)
        self._sources: set[int] = set()
        self._start_s, self._end_s = np.inf, -np.inf
        self._surest: list[np.ndarray] = []
        """These five are of the targets that have left."""
        self._said: dict[tuple[int, bool], tuple[np.ndarray, int]] = {}

    @property
    def has_past(self) -> bool:
        return bool(self._surest)

    @property
    def sources(self) -> tuple[int, ...]:
        return tuple(sorted({*self._sources, *(each.source for each in self.targets)}))

    @property
    def probabilities(self) -> np.ndarray:
        """Those of its surest target."""
        every = [*self._surest, *(each.probabilities for each in self.targets)]
        return max(every, key=lambda each: each[self.label])

    def segment(self, classes: list[str]) -> Segment:
        start_s = min([self._start_s, *(each.start_s for each in self.targets)])
        end_s = max([self._end_s, *(each.end_s for each in self.targets)])
        tracks = sorted({*self._left, *(each.id for each in self.targets if each.id)})
        said = classes[self.label], float(self.probabilities[self.label])
        return Segment(float(start_s), float(end_s), *said, self.count, tuple(tracks))

    def lost_before(self, new: Target, searched_s: float) -> Target | None:
        """A track that ended before another began, in a search of all tracks up to that time."""
        began_s = min(new.first_box_s + 2 * KEY_S, searched_s - 3 * KEY_S) - 1e-6
        own = (t for t in self.targets if t.source == new.source and t.last_box_s < began_s)
        return max(own, key=lambda each: each.last_box_s, default=None)

    def release(self, target: Target) -> None:
        """It leaves, and what it has shown stays part of the event."""
        self._surest = [
            max([*self._surest, target.surest(self.label)], key=lambda p: p[self.label])
        ]
        self.targets.remove(target)
        self._start_s, self._end_s = (
            min(self._start_s, target.start_s),
            max(self._end_s, target.end_s),
        )
        self._sources.add(target.source)
        self._left.extend([target.id] if target.id and target.id not in self._left else [])

    def hear(self, source: int, shares: np.ndarray, of_a_target: bool) -> None:
        """What a source says by itself in one window."""
        total, count = self._said.get((source, of_a_target), (0, 0))
        self._said[source, of_a_target] = total + np.log(shares + DOUBT), count + 1

    def said(self) -> dict[int, np.ndarray]:
        """By source: of the windows in which it had a target, or else of all."""
        own = sorted(self._said.items(), key=lambda each: each[0])
        return {source: softmax(total / count) for (source, _), (total, count) in own}
