"""Judges the sources of one sky with the monitor that `predict` uses."""

import threading
import time
from collections.abc import Mapping
from functools import partial

import numpy as np

from skyfuse.engine.monitor import Monitor
from skyfuse.engine.runtime import Runtime
from skyfuse.machine import limit_cores
from skyfuse.read import Block, Video
from skyfuse.sensors.common.front_end import Camera
from skyfuse.sensors.common.windows import SLIP_S
from skyfuse.site.events.recent import Recent
from skyfuse.site.events.writer import EventWriter
from skyfuse.site.running.views import Views
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.inbox import Channel, Inbox
from skyfuse.vocabulary import Sensor

TICK_S = 0.25
CHANGE_WAITS_S = 30.0
"""A new model waits this long for an event to end, and then ends it."""
_TURNS = threading.Semaphore(min(max(limit_cores(None) - 1, 1), 3))
"""More skies at once would spend their time handing the interpreter's lock to one another."""


class Sky:
    def __init__(
        self,
        runtime: Runtime,
        sources: Mapping[str, SourceSettings],
        writer: EventWriter,
        views: Views,
        phase_s: float,
    ) -> None:
        self.inbox = Inbox(phase_s)
        self._sources, self._writer, self._views = sources, writer, views
        self._coming: list[tuple[Runtime, str, float]] = []
        self._shown: set[tuple[str, bool]] = set()
        self._start_with(runtime)

    def twin(self) -> "Sky":
        """Another for the same sources, which judges another stretch of time."""
        return Sky(self._runtime, self._sources, self._writer.twin(), self._views, 0.0)

    def change_model(self, runtime: Runtime, model: str) -> None:
        """From any thread. It needs the same front ends, since the sources go on as they are."""
        self._coming.append((runtime, model, time.monotonic() + CHANGE_WAITS_S))

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if found := self.inbox.next(TICK_S):
                channel, block = found
                self._push(channel, block) if block else self._end(channel)
            self._writer.tick()
            if self._coming and (not self._writer.is_busy or time.monotonic() > self._coming[0][2]):
                runtime, model, _ = self._coming.pop(0)
                self._finish()
                self._start_with(runtime)
                self._writer.start_afresh(model, runtime.info)
        self._finish()

    def _start_with(self, runtime: Runtime) -> None:
        self._runtime, self._monitor = runtime, Monitor(runtime, [])
        self._writer.verifier = lambda: runtime.verifier_name
        self._numbers: dict[tuple[str, int, Sensor], int] = {}
        self._open: dict[Channel, int] = {}
        self._reached_s: dict[int, float] = {}

    def _finish(self) -> None:
        for number in self._open.values():
            self._writer.add(self._monitor.end(number))
        self._writer.release()

    def _push(self, channel: Channel, block: Block) -> None:
        number = self._open[channel] if channel in self._open else self._join(channel)
        # A source that ran ahead of the others, and has come back.
        if block.time_s >= self._reached_s.get(number, -np.inf) - SLIP_S / 2:
            self._reached_s[number] = channel.reached_s
            (recent := self._writer.sources[number]).add(block)
            self._show(channel, recent)
            with _TURNS:
                updates = self._monitor.push(number, *block)
            self._writer.add(updates)

    def _show(self, channel: Channel, recent: Recent) -> None:
        """Old files give only a first picture, to draw masks on, and so never hide the present."""
        view = channel.take.source, isinstance(channel.source, Video)
        if channel.take.old and view in self._shown:
            return
        if self._views.wants_picture(*view) and (jpeg := recent.latest()):
            self._views.keep_picture(*view, jpeg)
            self._shown.add(view)

    def _end(self, channel: Channel) -> None:
        if channel in self._open:
            self._writer.add(self._monitor.end(self._open.pop(channel)))
        if not self._open:
            self._writer.take_ended(channel.take)
        channel.judged.set()

    def _join(self, channel: Channel) -> int:
        source, settings = channel.source, self._sources[channel.take.source]
        assert source
        if (key := (channel.take.source, channel.number, source.sensor)) not in self._numbers:
            self._numbers[key] = self._monitor.add_source(source.sensor)
        number = self._open[channel] = self._numbers[key]
        front_end, placement = self._runtime.info.features.front_end(source.sensor), None
        if isinstance(front_end, Camera) and isinstance(source, Video):
            placement, size = front_end.placement(source), (source.width, source.height)
            mask = partial(self._views.masked, channel.take.source, placement, size)
            self._monitor.mask(number, mask)
            if network := self._runtime.network:
                network.get_ready(waits=False)
        self._writer.sources[number] = Recent(channel, source, settings, front_end.rate, placement)
        return number
