"""The one rule that turns windows into segments.

Each source decides by itself, at its own threshold, that something flies. Those that have are
fused to say what it is. So a source that notices nothing changes nothing.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from skyfuse.engine.looks import Look
from skyfuse.engine.model_file import Calibration
from skyfuse.engine.odds import Scale, log_evidence
from skyfuse.engine.passage import Passage
from skyfuse.engine.presence import MISSES_TO_END, Presence
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tracks import TrackKeeper
from skyfuse.engine.updates import Change, Reading, Update
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.vocabulary import CAMERAS, DRONE, Sensor

SEEN_CLEARLY, HEARD_CLEARLY = 0.8, 0.93


class Decision:
    def __init__(self, runtime: Runtime, calibration: Calibration) -> None:
        self._runtime, self._calibration = runtime, calibration
        self._scale = Scale(runtime.info.classes, calibration.temperature)
        self._thresholds: list[float] = []
        self._presences: list[Presence] = []
        self._keepers: list[TrackKeeper] = []
        self._passage: Passage | None = None
        self._last_id, self._now_s = 0, -np.inf
        self._witnesses: set[int] = set()
        self._shown: dict[float, dict[int, Look]] = {}

    def add_source(self, sensor: Sensor) -> None:
        self._thresholds.append(threshold := self._calibration.min_confidence[sensor])
        self._presences.append(Presence(self._scale, threshold))
        self._keepers.append(TrackKeeper(len(self._keepers), self._scale, threshold))

    def add(self, looks: Mapping[int, Look]) -> list[Update]:
        """Take in the windows of one moment, by source."""
        self._now_s = max(self._now_s, *(look.span.end_s for look in looks.values()))
        updates: list[Update] = [
            Reading(look.span, (source,), look.opinion.logits)
            for source, look in looks.items()
            if not look.span.bridging
        ]
        bridges = {n: self._presences[n].bridge or look for n, look in looks.items()}
        updates += self._show({n: self._presences[n].add(look) for n, look in looks.items()})
        # The bridging window before or after a main one confirms a new class a second sooner.
        second = [
            look for n, look in bridges.items() if look.span.bridging and self._presences[n].active
        ]
        if self._passage and second and self._passage.wavering:
            updates += self._split(self._passage, log_evidence(self._fuse(second)))
        return updates + self._end_if_gone()

    def finish(self, source: int, end_s: float) -> list[Update]:
        """A source's stream has ended or broken off."""
        presence = self._presences[source]
        updates = self._show({source: presence.finish()})
        if self._passage and presence.active and not presence.misses:
            self._passage.end_s = max(self._passage.end_s, end_s)
        self._presences[source] = Presence(self._scale, self._thresholds[source])
        return updates + self._end_if_gone()

    def _show(self, shown: Mapping[int, list[Look]]) -> list[Update]:
        """Add windows in which sources have a target to the passage, opening one if need be."""
        updates: list[Update] = []
        starts_s = [looks[0].span.start_s for looks in shown.values() if looks]
        if self._passage and starts_s:
            gap_s = min(starts_s) - self._passage.end_s
            updates += self._end(self._passage) if gap_s >= MISSES_TO_END * WINDOW_S else []
        passage = self._passage or Passage(self._last_id + 1, self._scale)
        touched = set()
        for source, looks in shown.items():
            for look in looks:
                updates.append(Reading(look.span, (source,), look.opinion.logits, True))
                updates += self._keepers[source].add(look)
                if look.span.start_s >= passage.open_from_s:
                    self._shown.setdefault(look.span.start_s, {})[source] = look
                    self._witnesses.add(source)
                    touched.add(look.span.start_s)
        if not touched:
            return updates
        for start_s in sorted(touched):
            together = dict(sorted(self._shown[start_s].items()))
            span = max(look.span for look in together.values())
            logits = self._fuse(together.values())
            if len(together) > 1:
                updates.append(Reading(span, tuple(together), logits, True))
            passage.add(span, log_evidence(logits))
        self._shown = {at: each for at, each in self._shown.items() if at >= passage.open_from_s}
        if not self._passage:
            self._passage = passage
            return [*updates, self._change("start", passage), *self._split(passage)]
        return updates + (self._split(passage) or [self._change("update", passage)])

    def _split(self, passage: Passage, second_opinion: np.ndarray | float = 0.0) -> list[Update]:
        if not (successor := passage.split(second_opinion)):
            return []
        ended, self._passage = self._change("end", passage), successor
        self._shown = {at: each for at, each in self._shown.items() if at >= successor.open_from_s}
        self._witnesses = {source for each in self._shown.values() for source in each}
        return [ended, self._change("start", successor)]

    def _end_if_gone(self) -> list[Update]:
        """A source that is still unsure of the same target is waited for, so it counts once."""
        if not (passage := self._passage):
            return []
        held = any(each.active or each.suspects_before(passage.end_s) for each in self._presences)
        return [] if held else self._end(passage)

    def _end(self, passage: Passage) -> list[Update]:
        ended = self._change("end", passage)
        self._passage, self._last_id = None, ended.id
        self._shown, self._witnesses = {}, set()
        return [ended]

    def _fuse(self, looks: Iterable[Look]) -> np.ndarray:
        first, *others = looks = self._heeded(list(looks))
        if not others:
            return first.opinion.logits
        return self._runtime.fuse([[(look.sensor, look.opinion.tokens) for look in looks]])[0][0]

    def _heeded(self, looks: list[Look]) -> list[Look]:
        """Music or a voice must not rename what a camera sees clearly. A clear drone may."""
        if len(looks) == 1:
            return looks
        said = [(look, *self._scale.name(look.opinion.evidence)) for look in looks]
        seen = {label for look, label, p in said if look.sensor in CAMERAS and p >= SEEN_CLEARLY}
        return [
            look
            for look, label, p in said
            if look.sensor != "audio"
            or not seen
            or label in seen
            or (label == DRONE and p >= HEARD_CLEARLY)
        ]

    def _change(self, kind: Literal["start", "update", "end"], passage: Passage) -> Change:
        sources = tuple(sorted(self._witnesses))
        return Change(kind, passage.number, self._now_s, passage.segment, sources, passage.evidence)
