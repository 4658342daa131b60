"""Stores each change, and only then tells anyone of it."""

import gc
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from queue import Queue
from typing import Any

import av

from skyfuse.machine import return_memory
from skyfuse.site.alerts.alerts import Alerts
from skyfuse.site.health import Condition
from skyfuse.site.inbox import Take
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store.database import saving
from skyfuse.site.store.events import Event, utc_text
from skyfuse.site.store.media import finish_clips, plan_clip, save_snapshot
from skyfuse.site.store.store import Store

Line = dict[str, Any]
_WAITING_CLIPS = 32


class Clerk:
    """`show` takes each line, and `warn` what went wrong without stopping anything."""

    def __init__(
        self,
        store: Store,
        alerts: Alerts,
        sources: Mapping[str, SourceSettings],
        show: Callable[[Line], None],
        warn: Callable[[str], None],
    ) -> None:
        self._store, self._alerts, self._sources, self._warn = store, alerts, sources, warn
        self._show, self._lock = show, threading.RLock()
        self._ended: Queue[tuple[Event, float] | None] = Queue(_WAITING_CLIPS)

    def announce(self, kind: str, event: Event, time_s: float, snapshot: bytes | None) -> None:
        self._tell(self._save(kind, event, time_s, snapshot))

    def end(self, event: Event, time_s: float, snapshot: bytes | None) -> None:
        """The end is stored at once, and told when the clips are ready."""
        event.state = "ended"
        self._save("end", event, time_s, snapshot)
        self._ended.put((event, time_s))

    def complete(self, event: Event, end: float) -> None:
        """An event that was told before goes on further than was known then."""
        self._store.write(saving(replace(event, state="ended", end=max(end, event.end))))

    def stored(self, sky: str, start: float, end: float) -> Event | None:
        where = 'sky = ? AND start < ? AND "end" > ?'
        found = list(self._store.database.events(where, sky, end - 0.01, start + 0.01))
        return found[-1] if found else None

    def health(self, source: str, condition: Condition) -> None:
        line = {"type": "health", "id": source, "time": utc_text(time.time())}
        line |= {"label": condition.state, "source": source, "detail": condition.detail}
        self._tell(line | {"confidence": None})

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
        """Close what a killed run left open, and cut the clips that it had begun."""
        database = self._store.database
        for event in list(database.events("state = 'open'")):
            event.state = "interrupted"
            self._store.write(saving(event))
            self._finish(event, event.end)
        for event in list(database.events("id IN (SELECT event FROM media WHERE bytes IS NULL)")):
            self._finish(event, event.end)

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
        self._tell(self._line("end", self._store.database.with_media(event), time_s))

    def _save(self, kind: str, event: Event, time_s: float, snapshot: bytes | None) -> Line:
        line = self._line(kind, event, time_s)
        self._alerts.consider(line, snapshot, saving(event))
        return line

    def _line(self, kind: str, event: Event, time_s: float) -> Line:
        # Tracks grow with every window, so only the last line has them.
        shown = event if kind == "end" else replace(event, tracks=[])
        line = {"type": kind, "id": event.id, "time": utc_text(time_s)}
        line |= shown.to_dict(self._store.folder)
        return {name: value for name, value in line.items() if kind == "end" or name != "tracks"}

    def _tell(self, line: Line) -> None:
        with self._lock:
            self._alerts.notice(line)
            self._show(line)
