"""Hands each change of an event to the store and the other sinks, and waits for none."""

import gc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from queue import Queue

from skyfuse.machine import return_memory
from skyfuse.site.events.sinks import Notice, Sink
from skyfuse.site.events.snapshots import snapshot_from_clip
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store.events import Event, utc_text
from skyfuse.site.store.media import finish_clips
from skyfuse.site.store.store import PlannedClip, Store

_WAITING_CLIPS = 32
_UNFINISHED = (
    "id IN (SELECT id FROM events WHERE state = 'open' "
    "UNION SELECT event FROM media WHERE bytes IS NULL)"
)


class Dispatcher:
    """The `urgent` sinks get an end at once, and the `patient` ones when its clips are ready.

    `warn` is told what went wrong without stopping anything.
    """

    def __init__(
        self,
        store: Store,
        sources: Mapping[str, SourceSettings],
        warn: Callable[[str], None],
        urgent: Sequence[Sink] = (),
        patient: Sequence[Sink] = (),
        in_thread: bool = False,
    ) -> None:
        """With `in_thread`, clips are cut only while `cut_clips` runs."""
        self.store, self._sources, self.warn = store, sources, warn
        self._urgent, self._patient = [*urgent, lambda notice: store.save(notice.event)], patient
        self._cutting: Queue[Callable[[], None] | None] = Queue(_WAITING_CLIPS)
        self._later = self._cutting.put if in_thread else lambda job: job()
        self._old: set[str] = set()
        self._own: set[str] | None = set()
        """This run's events, until those that an earlier run left unfinished have been read."""

    def announce(
        self, kind: str, event: Event, time_s: float, snapshot: bytes | None, old: bool = False
    ) -> None:
        if not old:
            self._old.discard(event.id)
        elif kind == "start":
            self._old.add(event.id)
        self._tell([*self._urgent, *self._patient], kind, event, time_s, snapshot)

    def end(self, event: Event, time_s: float, snapshot: bytes | None) -> None:
        event.state = "ended"
        self._tell(self._urgent, "end", event, time_s, snapshot)
        self._later(partial(self._finish, event, time_s))

    def complete(self, event: Event, end: float) -> None:
        """An event that was told before may go on further, or its run may have been killed."""
        self.store.save(event := replace(event, state="ended", end=max(end, event.end)))
        self._later(partial(self._cut, event))

    def cut_early(self, event: Event, clip: PlannedClip) -> None:
        """A full clip of an event that goes on."""
        self.store.planned[event.id].remove(clip)
        self._later(partial(self._cut, event, [clip]))

    def recover(self) -> None:
        """Closes what a killed run left open, and has its clips cut, once the store can be read."""
        if (own := self._own) is None:
            return
        if (found := self.store.read(lambda database: [*database.events(_UNFINISHED)])) is None:
            return
        self._own = None
        for event in (each for each in found if each.id not in own):
            if event.state == "open":
                event.state = "interrupted"
                self.store.save(event)
            self._later(partial(self._finish, event, event.end))

    def cut_clips(self) -> None:
        """Until `close`."""
        while job := self._cutting.get():
            job()
            # PyAV's objects hold one another, and Python does not see how much memory is in them.
            gc.collect()
            return_memory()

    def close(self) -> None:
        self._cutting.put(None)

    def _cut(self, event: Event, clips: Sequence[PlannedClip] | None = None) -> None:
        for fault in finish_clips(self.store, event, self._sources, clips):
            self.warn(f"{event.id} lacks a clip: {fault}")
        if not event.snapshot:
            snapshot_from_clip(self.store, event)

    def _finish(self, event: Event, time_s: float) -> None:
        self._cut(event)
        event.review = self.store.read(lambda database: database.review_of(event.id))
        self._tell(self._patient, "end", event, time_s, None)
        self._old.discard(event.id)

    def _tell(
        self, sinks: Sequence[Sink], kind: str, event: Event, time_s: float, snapshot: bytes | None
    ) -> None:
        if (own := self._own) is not None:
            own.add(event.id)
        # Tracks grow with every window, so only the last line has them.
        line = {"type": kind, "id": event.id, "time": utc_text(time_s)}
        line |= (event if kind == "end" else replace(event, tracks=[])).to_dict(self.store.folder)
        line = {name: value for name, value in line.items() if kind == "end" or name != "tracks"}
        for sink in sinks:
            sink(Notice(line, event, snapshot, event.id in self._old))
