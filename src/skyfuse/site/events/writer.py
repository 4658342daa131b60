"""Turns the changes of one sky's engine into events. One that spans a recorder's files is one."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.updates import Change, Sighting, Update
from skyfuse.output.text import printable
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.site.events.clip_recorder import ClipRecorder
from skyfuse.site.events.dispatcher import Dispatcher
from skyfuse.site.events.recent import MOST_TRACKS, Recent
from skyfuse.site.events.snapshots import Track
from skyfuse.site.sources.inbox import Take
from skyfuse.site.store.events import Event, event_id
from skyfuse.site.store.media import save_snapshot
from skyfuse.vocabulary import CAMERAS, SENSORS


@dataclass(eq=False)
class _Open:
    event: Event
    clips: ClipRecorder
    take: Take
    zero: float
    """Time 0 of the sky's clock in UTC. It is kept, so that a jump cannot reverse an event."""
    earlier_s: float = 0.0
    earlier_confidence: float = 0.0
    earlier_tracks: list[Track] = field(default_factory=list)
    """These three are of its parts in earlier files."""
    snapshot: bytes | None = None
    snapshot_worth: int = -1


class EventWriter:
    def __init__(self, sky: str, model: str, info: ModelInfo, dispatcher: Dispatcher) -> None:
        self._sky, self._dispatcher = sky, dispatcher
        self.start_afresh(model, info)
        self.verifier: Callable[[], str | None] = lambda: None
        """Gives the name of the one that cameras are now judged with."""
        self._open: dict[int, _Open] = {}
        self._known: dict[int, Event] = {}
        """Those that an earlier reading of the same file has stored. Both go by the engine's id."""
        self._held: list[_Open] = []
        """They lasted to the end of a file, and the next may continue them."""
        self._claimed: set[str] = set()
        """The events that a file which is read again has already accounted for."""

    @property
    def is_busy(self) -> bool:
        return bool(self._open or self._known)

    def twin(self) -> "EventWriter":
        return EventWriter(self._sky, self._model, self._info, self._dispatcher)

    def start_afresh(self, model: str, info: ModelInfo) -> None:
        """For another monitor, whose model has this checksum."""
        self._model, self._info = model, info
        self.sources: dict[int, Recent] = {}
        self._tracks: dict[int, tuple[int, ...]] = {}
        """Those of each of the engine's open events."""

    def add(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if isinstance(update, Sighting):
                self.sources[update.source].sight(update)
            elif isinstance(update, Change):
                self._change(update)

    def take_ended(self, take: Take) -> None:
        self._claimed.clear()
        self.release([each for each in self._held if each.take is not take])

    def tick(self) -> None:
        self.release([each for each in self._held if not each.take.goes_on()])

    def release(self, held: list[_Open] | None = None) -> None:
        """These, or else all that are held, have ended."""
        for each in list(self._held) if held is None else held:
            self._held.remove(each)
            self._dispatcher.end(each.event, each.event.end, each.snapshot)

    def _change(self, change: Change) -> None:
        own, segment = [self.sources[number] for number in change.sources], change.segment
        least = min((each.settings.thresholds.get(segment.label, 0) for each in own), default=1)
        kind, self._tracks[change.id] = "update", segment.tracks
        if change.id not in self._open | self._known and own and segment.confidence >= least:
            kind = self._begin(change, own[0].take)
        if current := self._open.get(change.id):
            self._describe(current, change, own)
            self._depict(current, change, own)
            if kind == "start" or change.type != "end":
                time_s, old = current.zero + change.time_s, current.take.old
                self._dispatcher.announce(kind, current.event, time_s, current.snapshot, old)
        if change.type == "end":
            self._finish(change, own)

    def _begin(self, change: Change, take: Take) -> str:
        segment, zero = change.segment, take.utc(-take.start_s)
        start, end = zero + segment.start_s, zero + segment.end_s
        event = Event("", self._sky, start, end, segment.label, segment.confidence, self._model)
        event.file = printable(str(take.file)) if take.file else None
        if take.repeated and (known := self._stored(event, take)):
            self._known[change.id] = known
            self._claimed.add(known.id)
            return "update"
        for held in self._held:
            was, goes_on = held.event, held.take is not take and held.event.label == segment.label
            if goes_on and abs(start - was.end) <= self._info.decision.linger_s:
                earlier = was.end - was.start, was.confidence, was.tracks
                shown = held.snapshot, held.snapshot_worth
                self._open[change.id] = _Open(was, held.clips, take, zero, *earlier, *shown)
                self._held.remove(held)
                return "update"
        event.id = event_id(start, secrets.token_hex(4))
        self._claimed |= {event.id} if take.repeated else set()
        self._open[change.id] = _Open(event, ClipRecorder(event, self._dispatcher), take, zero)
        return "start"

    def _stored(self, new: Event, take: Take) -> Event | None:
        """The event of that time with the same label, or else one that began with it."""
        # A watched file may have been renamed, and an event may have begun in the one before.
        wanted = 'start < ? AND "end" > ? AND sky = ? AND (? OR file = ?)'
        values = new.end - 0.01, new.start + 0.01, self._sky, take.is_watched, new.file
        found = self._dispatcher.store.read(lambda database: [*database.events(wanted, *values)])
        ranked = [
            ((each.label != new.label, abs(each.start - new.start)), each)
            for each in found or ()
            if each.id not in self._claimed
            and (each.label == new.label or abs(each.start - new.start) < WINDOW_S)
        ]
        return min(ranked, key=lambda each: each[0])[1] if ranked else None

    def _describe(self, current: _Open, change: Change, own: list[Recent]) -> None:
        event, segment = current.event, change.segment
        if not current.earlier_s:
            event.start, event.label = current.zero + segment.start_s, segment.label
            event.start_s = segment.start_s - current.take.start_s
        event.end, length_s = current.zero + segment.end_s, segment.end_s - segment.start_s
        total = current.earlier_s * current.earlier_confidence + length_s * segment.confidence
        event.confidence = total / (current.earlier_s + length_s)
        event.count = max(event.count, segment.count)
        event.sources = sorted({*event.sources, *(each.take.source for each in own)})
        sensors = {*event.sensors, *(each.source.sensor for each in own)}
        event.sensors = [sensor for sensor in SENSORS if sensor in sensors]
        if any(each.source.sensor in CAMERAS for each in self.sources.values()):
            event.verifier = self.verifier()
        zero_s = event.start - current.zero
        tracks = [track for each in own for track in each.tracks(segment, zero_s)]
        # A camera that has connected anew no longer holds what it saw before.
        lacking = set(segment.tracks) - {each["id"] for each in tracks}
        before = [each for each in event.tracks if each["id"] in lacking]
        event.tracks = [*current.earlier_tracks, *before][-MOST_TRACKS:] + tracks
        event.said = event.said | {
            sensor: dict(zip(self._info.classes, shares.round(4).tolist(), strict=True))
            for sensor, shares in change.said.items()
        }

    def _depict(self, current: _Open, change: Change, own: list[Recent]) -> None:
        """A camera that has not noticed the target may show it all the same."""
        segment = change.segment
        running = [each for each in self.sources.values() if not each.channel.judged.is_set()]
        worth = {each: each.worth_showing(segment) for each in (*own, *running)}
        present = sorted(worth, key=lambda each: -worth[each])
        if present and worth[present[0]] > current.snapshot_worth:
            current.snapshot_worth = worth[present[0]]
            current.snapshot = present[0].snapshot(segment)
            if current.snapshot:
                save_snapshot(self._dispatcher.store, current.event, current.snapshot)
        for each in present:
            if each.source.sensor != "radar" and each in running:
                current.clips.record(each.take, current.zero + each.take.start_s)

    def _finish(self, change: Change, own: list[Recent]) -> None:
        gone = set(self._tracks.pop(change.id)).difference(*self._tracks.values())
        for each in self.sources.values():
            each.forget(gone)
        if known := self._known.pop(change.id, None):
            take = own[0].take
            self._dispatcher.complete(known, take.utc(change.segment.end_s - take.start_s))
        elif current := self._open.pop(change.id, None):
            current.clips.stop()
            cut_off = all(each.channel.closed and not each.channel.blocks for each in own)
            if cut_off and current.take.goes_on():
                self._held.append(current)
            else:
                self._dispatcher.end(current.event, current.zero + change.time_s, current.snapshot)
