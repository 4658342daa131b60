"""Turns one sky's segments into events. A pass that spans a recorder's files is one event."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.odds import Scale
from skyfuse.engine.presence import MISSES_TO_END
from skyfuse.engine.updates import Change, Reading, Sighting, Update
from skyfuse.output.text import printable
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.site.clerk import Clerk
from skyfuse.site.inbox import Take
from skyfuse.site.store.events import Event, event_id
from skyfuse.site.store.media import BEFORE_S, LONGEST_S
from skyfuse.site.witness import MOST_TRACKS, Witness
from skyfuse.vocabulary import SENSORS

ONE_PASS_S = MISSES_TO_END * WINDOW_S


@dataclass
class _Pass:
    event: Event
    take: Take
    zero: float
    """Time 0 of the sky's clock in UTC. It is kept, so that a jump cannot reverse an event."""
    earlier_s: float = 0.0
    earlier_confidence: float = 0.0
    earlier_tracks: list[dict[str, Any]] = field(default_factory=list)
    """These three are of its parts in earlier files."""
    filmed: list[Take] = field(default_factory=list)
    snapshot: bytes | None = None
    snapshot_worth: int = -1


class Journal:
    def __init__(self, sky: str, model: str, info: ModelInfo, clerk: Clerk) -> None:
        self._sky, self._clerk = sky, clerk
        self.start_afresh(model, info)
        self._open: _Pass | None = None
        self._held: _Pass | None = None
        """It lasted to the end of a file, and the next may continue it."""
        self._known: Event | None = None
        """The open segment's event from an earlier reading of the same file."""

    @property
    def is_busy(self) -> bool:
        return bool(self._open or self._known)

    def twin(self, info: ModelInfo) -> "Journal":
        return Journal(self._sky, self._model, info, self._clerk)

    def start_afresh(self, model: str, info: ModelInfo) -> None:
        """For another monitor, whose model has this checksum."""
        self._model, self._scale = model, Scale(info.classes, info.calibration.temperature)
        self.witnesses: dict[int, Witness] = {}

    def add(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if isinstance(update, Sighting):
                self.witnesses[update.source].sight(update)
            elif isinstance(update, Change):
                self._change(update)
            elif isinstance(update, Reading) and len(update.sources) == 1:
                self.witnesses[update.sources[0]].read(update)

    def take_ended(self, take: Take) -> None:
        if self._held and self._held.take is not take:
            self.release()

    def tick(self) -> None:
        if self._held and not self._held.take.goes_on():
            self.release()

    def release(self) -> None:
        if held := self._held:
            self._held = None
            self._clerk.end(held.event, held.event.end, held.snapshot)

    def _change(self, change: Change) -> None:
        own, segment = [self.witnesses[number] for number in change.sources], change.segment
        least = min((each.settings.thresholds.get(segment.label, 0) for each in own), default=1)
        kind = "update"
        if not (self._open or self._known) and segment.confidence >= least:
            kind = self._begin(change, own[0].take)
        if current := self._open:
            self._describe(current, change, own)
            self._depict(current, change, own)
            if kind == "start" or change.type != "end":
                time_s, old = current.zero + change.time_s, current.take.old
                self._clerk.announce(kind, current.event, time_s, current.snapshot, old)
        if change.type == "end":
            self._finish(change, own)

    def _begin(self, change: Change, take: Take) -> str:
        segment, zero = change.segment, take.utc(-take.start_s)
        start, end, held = zero + segment.start_s, zero + segment.end_s, self._held
        if take.repeated and (known := self._clerk.stored(self._sky, start, end)):
            self._known = known
            return "update"
        if held and held.take is not take and held.event.label == segment.label:
            event = held.event
            if abs(start - event.end) <= ONE_PASS_S:
                earlier = event.end - event.start, event.confidence, event.tracks, held.filmed
                self._open = _Pass(event, take, zero, *earlier, held.snapshot, held.snapshot_worth)
                self._held = None
                return "update"
        self.release()
        name = event_id(start, secrets.token_hex(4))
        event = Event(name, self._sky, start, end, segment.label, segment.confidence, self._model)
        event.file = printable(str(take.file)) if take.file else None
        self._open = _Pass(event, take, zero)
        return "start"

    def _describe(self, current: _Pass, change: Change, own: list[Witness]) -> None:
        event, segment = current.event, change.segment
        if not current.earlier_s:
            event.start, event.label = current.zero + segment.start_s, segment.label
            event.start_s = segment.start_s - current.take.start_s
        event.end, length_s = current.zero + segment.end_s, segment.end_s - segment.start_s
        earlier = current.earlier_s * current.earlier_confidence
        event.confidence = (earlier + length_s * segment.confidence) / (
            current.earlier_s + length_s
        )
        event.sources = sorted({*event.sources, *(each.take.source for each in own)})
        sensors = {*event.sensors, *(each.source.sensor for each in own)}
        event.sensors = [sensor for sensor in SENSORS if sensor in sensors]
        span = segment.start_s, segment.end_s, event.start - current.zero
        tracks = [track for each in self.witnesses.values() for track in each.tracks(*span)]
        event.tracks = current.earlier_tracks[-MOST_TRACKS:] + tracks
        event.said = self._said(segment.start_s, segment.end_s) or event.said

    def _said(self, start_s: float, end_s: float) -> dict[str, dict[str, float]]:
        """Of several sensors of a kind, the one that came nearest to a target speaks."""
        heard = ((w.source.sensor, w.evidence(start_s, end_s)) for w in self.witnesses.values())
        known = [(sensor, evidence) for sensor, evidence in heard if evidence is not None]
        shares = {
            sensor: self._scale.probabilities(evidence).round(4).tolist()
            for sensor, evidence in sorted(known, key=lambda each: self._scale.flies(each[1]))
        }
        classes = self._scale.classes
        return {s: dict(zip(classes, shares[s], strict=True)) for s in SENSORS if s in shares}

    def _depict(self, current: _Pass, change: Change, own: list[Witness]) -> None:
        """A camera that has not noticed the target may show it all the same."""
        event, segment = current.event, change.segment
        present = [each for each in self.witnesses.values() if not each.channel.judged.is_set()]
        present = sorted(
            {*own, *present}, key=lambda each: (-each.worth_showing(), each not in own)
        )
        if present and present[0].worth_showing() > current.snapshot_worth:
            current.snapshot, current.snapshot_worth = (
                present[0].snapshot(),
                present[0].worth_showing(),
            )
            self._clerk.keep_snapshot(event, current.snapshot)
        for each in present if event.end - event.start < LONGEST_S or not current.filmed else ():
            if each.take not in current.filmed and each.source.sensor != "radar":
                current.filmed.append(take := each.take)
                from_s = segment.start_s - take.start_s - BEFORE_S
                self._clerk.film(
                    event, len(current.filmed), take, from_s, current.zero + take.start_s
                )

    def _finish(self, change: Change, own: list[Witness]) -> None:
        segment, current, known = change.segment, self._open, self._known
        self._open = self._known = None
        for each in self.witnesses.values():
            each.forget(segment.end_s)
        if known:
            take = own[0].take
            self._clerk.complete(known, take.utc(segment.end_s - take.start_s))
        elif current:
            for take in current.filmed:
                if take.footage:
                    take.footage.stop()
            cut_off = all(each.channel.closed and not each.channel.blocks for each in own)
            if cut_off and current.take.goes_on():
                self._held = current
            else:
                self._clerk.end(current.event, current.zero + change.time_s, current.snapshot)
