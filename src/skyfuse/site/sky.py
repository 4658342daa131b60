"""Judges the sources of one sky with the monitor that `predict` uses."""

import threading
from collections.abc import Mapping
from functools import partial

import cv2
import numpy as np

from skyfuse.engine.monitor import Monitor
from skyfuse.engine.runtime import Runtime
from skyfuse.machine import limit_cores
from skyfuse.read import Block, Placement, Video
from skyfuse.sensors.front_end import Camera
from skyfuse.sensors.windows import SLIP_S
from skyfuse.site.inbox import Channel, Inbox
from skyfuse.site.journal import Journal
from skyfuse.site.settings import SourceSettings
from skyfuse.site.witness import Witness
from skyfuse.vocabulary import Sensor

TICK_S = 0.25
_TURNS = threading.Semaphore(min(max(limit_cores(None) - 1, 1), 3))
"""More skies at once would spend their time handing the interpreter's lock to one another."""


class Sky:
    def __init__(
        self,
        runtime: Runtime,
        sources: Mapping[str, SourceSettings],
        journal: Journal,
        phase_s: float,
    ) -> None:
        self.inbox = Inbox(phase_s)
        self._runtime, self._sources, self._journal = runtime, sources, journal
        self._monitor = Monitor(runtime, [])
        self._numbers: dict[tuple[str, int, Sensor], int] = {}
        self._open: dict[Channel, int] = {}
        self._reached_s: dict[int, float] = {}

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if found := self.inbox.next(TICK_S):
                channel, block = found
                self._push(channel, block) if block else self._end(channel)
            self._journal.tick()
        for number in self._open.values():
            self._journal.add(self._monitor.end(number))
        self._journal.release()

    def _push(self, channel: Channel, block: Block) -> None:
        number = self._open[channel] if channel in self._open else self._join(channel)
        # A source that ran ahead of the others, and has come back.
        if block.time_s >= self._reached_s.get(number, -np.inf) - SLIP_S / 2:
            self._reached_s[number] = channel.reached_s
            self._journal.witnesses[number].add(block)
            with _TURNS:
                updates = self._monitor.push(number, *block)
            self._journal.add(updates)

    def _end(self, channel: Channel) -> None:
        if channel in self._open:
            self._journal.add(self._monitor.end(self._open.pop(channel)))
        if not self._open:
            self._journal.take_ended(channel.take)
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
            areas = [np.multiply(area, size).astype(np.float32) for area in settings.masks]
            self._monitor.mask(number, partial(masked, areas, placement) if areas else None)
        self._journal.witnesses[number] = Witness(
            channel, source, settings, front_end.rate, placement
        )
        return number


def masked(areas: list[np.ndarray], placement: Placement, tracks: np.ndarray) -> np.ndarray:
    """Of boxes [tracks, keys, 4]: the tracks whose centres lie mostly in the areas."""
    centres = (tracks[..., :2] + tracks[..., 2:] / 2) * placement[2:] + placement[:2]

    def inside(centre: list[float]) -> bool:
        return any(cv2.pointPolygonTest(area, centre, False) >= 0 for area in areas)

    known = (own[np.isfinite(own[:, 0])].tolist() for own in centres)
    return np.array([2 * sum(map(inside, own)) > len(own) for own in known], bool)
