"""Gathers a monitor's updates into the one answer for a whole recording."""

import math
from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skyfuse.engine.model_file import DecisionSettings
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.odds import pooled, precedence
from skyfuse.engine.results import Timeline
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import Tokens
from skyfuse.engine.updates import Change, Reading, Segment, Sighting, Update
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Sensor


class Verdict(NamedTuple):
    label: str
    probabilities: np.ndarray
    segments: list[Segment]
    announced_s: float | None
    """When an event was first announced under that label."""


class _Readings(NamedTuple):
    source: np.ndarray
    start_s: np.ndarray
    end_s: np.ndarray
    fused: np.ndarray
    alone: np.ndarray


class Answer:
    """Segments and tracks whose confidence is under `least` are left out."""

    def __init__(self, sensors: Sequence[Sensor], classes: list[str], least: float = 0) -> None:
        self._sensors, self._classes, self._least = sensors, classes, least
        self._background = classes.index(BACKGROUND)
        self.ended: list[Change] = []
        self._announced_s: dict[str, float] = {}
        # Flat arrays: a day has 43,200 windows, and a track may have ten boxes in each.
        self._values = array("d")
        self._tracks: dict[int, tuple[Sighting, array]] = {}

    def add(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if isinstance(update, Reading):
                head = update.source, update.span.start_s, update.span.end_s
                self._values.extend([*head, *update.fused.tolist(), *update.alone.tolist()])
            elif isinstance(update, Sighting):
                _, boxes = self._tracks.get(update.track) or (update, array("d"))
                later = update.boxes[:, 0] > (boxes[-5] if boxes else -math.inf)
                boxes.extend(update.boxes[later].ravel().tolist())
                self._tracks[update.track] = update, boxes
            else:
                self._announced_s.setdefault(update.segment.label, update.time_s)
                if update.type == "end" and update.segment.confidence >= self._least:
                    self.ended.append(update)

    def verdict(self) -> Verdict:
        """The label is that of the leading segment, and background exactly when there is none.

        The probabilities of background are those of the source that came nearest to a target.
        """
        self.ended.sort(key=lambda each: (each.segment.start_s, each.id))
        segments = [each.segment for each in self.ended]
        if not (leading := self._leading()):
            quiet = self._nearest(range(len(self._sensors)), self._readings())
            return Verdict(BACKGROUND, quiet, segments, None)
        label = leading.segment.label
        return Verdict(label, leading.probabilities, segments, self._announced_s[label])

    def alone(self) -> dict[Sensor, np.ndarray]:
        """The probabilities of each sensor that delivered anything, during the leading segment."""
        readings, said = self._readings(), leading.said if (leading := self._leading()) else {}
        return {
            sensor: said[sensor] if sensor in said else self._nearest(sources, readings)
            for sensor, sources in self._heard(readings).items()
        }

    def timeline(self, duration_s: float) -> Timeline:
        """Each window shows a drone, or else whatever is likeliest to fly."""
        readings = self._readings()
        order = np.argsort(readings.start_s)
        covered_s = np.maximum.accumulate(np.append(0, readings.end_s[order]))[:-1]
        gaps_s = covered_s[readings.start_s[order] - covered_s > WINDOW_S]
        starts_s = np.union1d(readings.start_s, gaps_s)
        places = starts_s.searchsorted(readings.start_s)

        def lane(sources: Iterable[int], shares: np.ndarray) -> np.ndarray:
            order = np.argsort(-precedence(shares, self._classes), kind="stable")
            order = order[np.isin(readings.source[order], list(sources))]
            filled, first = np.unique(places[order], return_index=True)
            windows = np.full((len(starts_s), shares.shape[1]), np.nan)
            windows[filled] = shares[order[first]]
            return windows

        alone = {s: lane(own, readings.alone) for s, own in self._heard(readings).items()}
        fused = lane(range(len(self._sensors)), readings.fused)
        return Timeline(np.append(starts_s, duration_s), fused, alone)

    def tracks(self) -> list[Sighting]:
        """Each target's last sighting, with all its boxes, in the order of their appearing."""
        found = [
            last._replace(boxes=np.reshape(boxes, (-1, 5)))
            for last, boxes in self._tracks.values()
            if last.confidence >= self._least
        ]
        return sorted(found, key=lambda each: (each.boxes[0, 0], -each.confidence))

    def _leading(self) -> Change | None:
        def weight(change: Change) -> tuple[bool, float]:
            each = change.segment
            return each.label == DRONE, each.confidence * (each.end_s - each.start_s)

        return max(self.ended, key=weight, default=None)

    def _nearest(self, sources: Iterable[int], readings: _Readings) -> np.ndarray:
        own = (readings.alone[readings.source == source] for source in sources)
        return min((pooled(each) for each in own if len(each)), key=lambda p: p[self._background])

    def _heard(self, readings: _Readings) -> dict[Sensor, list[int]]:
        """A video's sound track can be empty, and then there was no such sensor."""
        sources = np.unique(readings.source).tolist()
        heard = {sensor: [n for n in sources if self._sensors[n] == sensor] for sensor in SENSORS}
        return {sensor: own for sensor, own in heard.items() if own}

    def _readings(self) -> _Readings:
        table = np.reshape(np.array(self._values), (-1, 3 + 2 * len(self._classes)))
        source, start_s, end_s = table[:, :3].T
        return _Readings(source.astype(int), start_s, end_s, *np.hsplit(table[:, 3:], 2))


def replay(
    runtime: Runtime, sources: Sequence[Sequence[Tokens]], decision: DecisionSettings | None = None
) -> Answer:
    """What `predict` would say of windows whose tokens are at hand."""
    sensors = [windows[0].sensor for windows in sources]
    monitor = Monitor(runtime, sensors, decision, patience_s=math.inf)
    answer = Answer(sensors, runtime.info.classes)
    for source, windows in enumerate(sources):
        answer.add(monitor.notice(source, windows, windows[-1].span.end_s))
        answer.add(monitor.end(source))
    return answer
