"""Hands each change to the alerts, the store, the broker and the terminal, and waits for none."""

import gc
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from queue import Queue

import av

from skyfuse.machine import return_memory
from skyfuse.site.alerts.alerts import Alerts
from skyfuse.site.alerts.message import Line
from skyfuse.site.alerts.states import States
from skyfuse.site.health import Condition
from skyfuse.site.inbox import Take
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store.events import Event, utc_text
from skyfuse.site.store.media import finish_clips, plan_clip, save_snapshot
from skyfuse.site.store.queued import QueuedStore

_WAITING_CLIPS = 32
_UNFINISHED = (
    "id IN (SELECT id FROM events WHERE state = 'open' "
    "UNION SELECT event FROM media WHERE bytes IS NULL)"
)


class Clerk:
    """`show` takes each line, and `warn` what went wrong without stopping anything."""

    def __init__(
        self,
        store: QueuedStore,
        alerts: Alerts,
        states: States | None,
        sources: Mapping[str, SourceSettings],
        show: Callable[[Line], None],
        warn: Callable[[str], None],
    ) -> None:
        self._store, self._alerts, self._states, self._sources = store, alerts, states, sources
        self._show, self._warn = show, warn
        self._ended: Queue[tuple[Event, float] | None] = Queue(_WAITING_CLIPS)
        self._old: set[str] = set()
        """Open events of old recordings, of which no receiver is told."""
        self._own: set[str] | None = set()
        """This run's events, until those that an earlier run left unfinished have been read."""

    def announce(
        self, kind: str, event: Event, time_s: float, snapshot: bytes | None, old: bool = False
    ) -> None:
        if not old:
            self._old.discard(event.id)
        elif kind == "start":
            self._old.add(event.id)
        self._tell(self._save(kind, event, time_s, snapshot))

    def end(self, event: Event, time_s: float, snapshot: bytes | None) -> None:
        """The end is stored at once, and told when the clips are ready."""
        event.state = "ended"
        self._save("end", event, time_s, snapshot)
        self._ended.put((event, time_s))

    def complete(self, event: Event, end: float) -> None:
        """An event that was told before goes on further than was known then."""
        self._store.save(replace(event, state="ended", end=max(end, event.end)))

    def stored(self, sky: str, start: float, end: float) -> Event | None:
        wanted = 'sky = ? AND start < ? AND "end" > ?', sky, end - 0.01, start + 0.01
        found = self._store.read(lambda database: list(database.events(*wanted)))
        return found[-1] if found else None

    def health(self, source: str, condition: Condition) -> None:
        line: Line = {"type": "health", "id": source, "time": utc_text(time.time())}
        line |= {"label": condition.state, "source": source, "detail": condition.detail}
        line |= {"confidence": None}
        self._alerts.notice_health(line)
        if self._states:
            self._states.notice_health(line)
        self._show(line)

    def keep_snapshot(self, event: Event, jpeg: bytes | None) -> None:
        if jpeg:
            save_snapshot(self._store, event, jpeg)

    def film(self, event: Event, number: int, take: Take, from_s: float, zero: float) -> None:
        """`zero` is the take's time 0 in UTC."""
        try:
            if not take.footage:
                plan_clip(self._store, event, number, take.source, take.file, zero)
            elif (start_s := take.footage.start_of(from_s)) is not None:
                spool = plan_clip(self._store, event, number, take.source, None, zero + start_s)
                if spool:
                    take.footage.record(spool, start_s)
        except (OSError, ValueError, av.FFmpegError) as error:
            why = getattr(error, "strerror", error)
            self._warn(f"{event.id} gets no clip from {take.source}: {why}")

    def recover(self) -> None:
        """Closes what a killed run left open, and has its clips cut, once the store can be read."""
        if (own := self._own) is None:
            return
        if (found := self._store.read(lambda database: [*database.events(_UNFINISHED)])) is None:
            return
        self._own = None
        for event in (each for each in found if each.id not in own):
            if event.state == "open":
                event.state = "interrupted"
                self._store.save(event)
            self._ended.put((event, event.end))

    def cut_clips(self) -> None:
        """Until `close`."""
        while ended := self._ended.get():
            self._finish(*ended)
            # PyAV's objects hold one another, and Python does not see how much memory is in them.
            gc.collect()
            return_memory()

    def close(self) -> None:
        self._ended.put(None)

    def _finish(self, event: Event, time_s: float) -> None:
        for fault in finish_clips(self._store, event, self._sources):
            self._warn(f"{event.id} lacks a clip: {fault}")
        event.review = self._store.read(lambda database: database.review_of(event.id))
        self._tell(self._line("end", event, time_s))
        self._old.discard(event.id)

    def _save(self, kind: str, event: Event, time_s: float, snapshot: bytes | None) -> Line:
        line = self._line(kind, event, time_s)
        if (own := self._own) is not None:
            own.add(event.id)
        if event.id not in self._old:
            is_new = self._alerts.consider(line, snapshot)
            if self._states and snapshot and (is_new or kind == "start"):
                self._states.show_snapshot(event.sky, snapshot)
        self._store.save(event)
        return line

    def _line(self, kind: str, event: Event, time_s: float) -> Line:
        # Tracks grow with every window, so only the last line has them.
        shown = event if kind == "end" else replace(event, tracks=[])
        line = {"type": kind, "id": event.id, "time": utc_text(time_s)}
        line |= shown.to_dict(self._store.folder)
        return {name: value for name, value in line.items() if kind == "end" or name != "tracks"}

    def _tell(self, line: Line) -> None:
        if self._states and line["id"] not in self._old:
            self._states.notice_event(line)
        self._show(line)
