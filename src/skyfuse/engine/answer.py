"""Gathers a monitor's updates into the one answer for a whole recording."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skyfuse.engine.odds import Scale, log_evidence, softmax
from skyfuse.engine.results import Segment, Timeline
from skyfuse.engine.updates import Change, Reading, Sighting, Update
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Sensor

_FUSED = -1


class Verdict(NamedTuple):
    label: str
    probabilities: np.ndarray
    segments: list[Segment]
    evidence: np.ndarray
    """What the probabilities rest on, before calibration."""
    announced_s: float | None
    """When the first segment was announced."""


class _Readings(NamedTuple):
    source: np.ndarray
    start_s: np.ndarray
    end_s: np.ndarray
    shows_target: np.ndarray
    logits: np.ndarray


class Answer:
    """Segments and tracks below `min_confidence` are left out."""

    def __init__(self, sensors: Sequence[Sensor], scale: Scale, min_confidence: float = 0) -> None:
        self._sensors, self._scale, self._least = sensors, scale, min_confidence
        self._ended: list[Change] = []
        self._announced_s: float | None = None
        # Flat arrays: a day has 43,200 windows, and a track may have ten boxes in each.
        self._values = array("d")
        self._table: _Readings | None = None
        self._tracks: dict[tuple[int, int], tuple[Sighting, array]] = {}

    def add(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if isinstance(update, Reading):
                source = update.sources[0] if len(update.sources) == 1 else _FUSED
                self._table = None
                head = source, update.span.start_s, update.span.end_s, update.shows_target
                self._values.extend([*head, *update.logits.tolist()])
            elif isinstance(update, Sighting):
                key = update.source, update.track
                boxes = self._tracks[key][1] if key in self._tracks else array("d")
                boxes.extend(update.boxes.ravel().tolist())
                self._tracks[key] = update, boxes
            elif update.type == "start" and self._announced_s is None:
                self._announced_s = update.time_s
            elif update.type == "end" and update.segment.confidence >= self._least:
                self._ended.append(update)

    def verdict(self) -> Verdict:
        """The label is that of the leading segment, and background exactly when there is none.

        The probabilities of background are those of the source that came nearest to a target.
        """
        if leading := self._leading():
            label, evidence = leading.segment.label, leading.evidence
        else:
            label, evidence = BACKGROUND, self._own_evidence(range(len(self._sensors)))
        segments = sorted((each.segment for each in self._ended), key=lambda each: each.start_s)
        probabilities = self._scale.probabilities(evidence)
        return Verdict(label, probabilities, segments, evidence, self._announced_s)

    def alone(self) -> dict[Sensor, np.ndarray]:
        """The probabilities of each sensor that delivered anything."""
        readings, leading = self._readings(), self._leading()
        choices = []
        if leading:
            start_s, end_s = leading.segment.start_s, leading.segment.end_s
            during = (readings.start_s >= start_s) & (readings.start_s < end_s)
            choices = [readings.shows_target & during, readings.shows_target]
        return {
            sensor: self._scale.probabilities(self._own_evidence(sources, *choices))
            for sensor, sources in self._heard().items()
        }

    def timeline(self, duration_s: float) -> Timeline:
        """Where no source sees a target, `fused` shows the one that came nearest."""
        readings = self._readings()
        order = np.argsort(readings.start_s)
        covered_s = np.maximum.accumulate(np.append(0, readings.end_s[order]))[:-1]
        gaps_s = covered_s[readings.start_s[order] - covered_s > WINDOW_S]
        starts_s = np.union1d(readings.start_s, gaps_s)
        places = starts_s.searchsorted(readings.start_s)
        shares = softmax(readings.logits)
        flies = 1 - shares[:, self._scale.classes.index(BACKGROUND)]

        def lane(chosen: np.ndarray, rank: np.ndarray) -> np.ndarray:
            """Each window's foremost reading, and among equals its latest."""
            order = np.flatnonzero(chosen)[np.argsort(rank[chosen], kind="stable")][::-1]
            filled, first = np.unique(places[order], return_index=True)
            windows = np.full((len(starts_s), shares.shape[1]), np.nan)
            windows[filled] = shares[order[first]]
            return windows

        rank = np.where(readings.source == _FUSED, 4, flies + 2 * readings.shows_target)
        return Timeline(
            np.append(starts_s, duration_s),
            lane(np.ones(len(rank), bool), rank),
            {s: lane(np.isin(readings.source, own), flies) for s, own in self._heard().items()},
        )

    def tracks(self) -> list[Sighting]:
        """Each flying object's last sighting, with all its boxes."""
        return [
            last._replace(boxes=np.reshape(boxes, (-1, 5)))
            for last, boxes in self._tracks.values()
            if last.label != BACKGROUND and last.confidence >= self._least
        ]

    def _leading(self) -> Change | None:
        def weight(change: Change) -> tuple[bool, float]:
            each = change.segment
            return each.label == DRONE, each.confidence * (each.end_s - each.start_s)

        return max(self._ended, key=weight, default=None)

    def _own_evidence(self, sources: Iterable[int], *choices: np.ndarray) -> np.ndarray:
        """Of the source likeliest to have a target, over the first choice of windows it has."""
        readings, found = self._readings(), []
        for source in sources:
            options = (c & (readings.source == source) for c in (*choices, ~readings.shows_target))
            if (own := next((each for each in options if each.any()), None)) is not None:
                found.append(log_evidence(readings.logits[own]).mean(axis=0))
        return max(found, key=self._scale.flies)

    def _heard(self) -> dict[Sensor, list[int]]:
        """A video's sound track can be empty, and then there was no such sensor."""
        sources = sorted(set(self._readings().source.tolist()) - {_FUSED})
        heard = {sensor: [n for n in sources if self._sensors[n] == sensor] for sensor in SENSORS}
        return {sensor: own for sensor, own in heard.items() if own}

    def _readings(self) -> _Readings:
        if self._table is None:
            table = np.reshape(np.array(self._values), (-1, 4 + len(self._scale.classes)))
            source, start_s, end_s, shows = table[:, :4].T
            self._table = _Readings(source.astype(int), start_s, end_s, shows > 0, table[:, 4:])
        return self._table
