"""Records an event throughout, from each of its sources, in clips of up to two minutes."""

from contextlib import ExitStack

import av

from skyfuse.site.events.dispatcher import Dispatcher
from skyfuse.site.sources.inbox import Take
from skyfuse.site.store.events import Event
from skyfuse.site.store.media import AFTER_S, BEFORE_S, LONGEST_S, SPOOL, plan_clip
from skyfuse.site.store.store import PlannedClip


class ClipRecorder:
    def __init__(self, event: Event, dispatcher: Dispatcher) -> None:
        self._event, self._dispatcher, self._count = event, dispatcher, 0
        self._latest: dict[Take, tuple[float, PlannedClip | None, ExitStack]] = {}
        """When each take's last clip starts, the clip if it could be begun, and what stops it."""

    def record(self, take: Take, zero: float) -> None:
        """As far as the event has come. `zero` is the take's time 0 in UTC."""
        if take not in self._latest:
            self._begin(take, zero, max(self._event.start - BEFORE_S, zero))
        while (latest := self._latest[take])[0] + LONGEST_S < self._event.end:
            start, clip, recording = latest
            self._begin(take, zero, start + LONGEST_S)
            recording.close()
            if clip:
                self._dispatcher.cut_early(self._event, clip)

    def stop(self) -> None:
        for *_, recording in self._latest.values():
            recording.close()

    def _begin(self, take: Take, zero: float, start: float) -> None:
        store, clip, recording = self._dispatcher.store, None, ExitStack()
        self._count += 1
        about = store, self._event, self._count, take.source
        try:
            if not take.footage:
                clip = plan_clip(*about, take.file, zero, start)
            elif (key_s := take.footage.start_of(start - zero)) is not None:
                # A source that joins a long event has nothing from before.
                start = max(start, zero + key_s)
                if clip := plan_clip(*about, None, zero + key_s, start):
                    spool = (store.folder / clip.path).with_suffix(SPOOL)
                    take.footage.record(spool, key_s, start - zero + LONGEST_S + AFTER_S)
                    recording.callback(take.footage.stop, spool)
        except (OSError, ValueError, av.FFmpegError) as error:
            why = getattr(error, "strerror", error)
            self._dispatcher.warn(f"{self._event.id} gets no clip from {take.source}: {why}")
        self._latest[take] = start, clip, recording
