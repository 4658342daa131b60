"""Watches the sources of one sky. It looks only backwards, and holds the same state all day."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from skyfuse.engine.decision import Decision
from skyfuse.engine.looks import Look, Mask, Observer
from skyfuse.engine.model_file import Calibration
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.updates import Update
from skyfuse.sensors.common.windows import SLIP_S, WINDOW_S
from skyfuse.vocabulary import Sensor

PATIENCE_S = 0.5
STALLED_S = 2 * WINDOW_S
"""A source that sends nothing for this long, by the others' clocks, no longer holds a segment."""


@dataclass
class _Source:
    sensor: Sensor
    mask: Mask | None = None
    observer: Observer | None = None
    waiting: deque[Look | float] = field(default_factory=deque)
    """Looks that are not yet judged, and the times at which the stream ended."""
    ended: bool = False
    now_s: float = -math.inf
    last_heard_s: float = math.inf


class Monitor:
    """Sources are numbered as in `sensors`, and share one clock.

    A window waits up to `patience_s` for the other sources to reach it. One that comes later than
    that is still judged, when it comes. Files never stall, so for them the patience is endless.
    """

    def __init__(
        self,
        runtime: Runtime,
        sensors: Sequence[Sensor],
        calibration: Calibration | None = None,
        patience_s: float = PATIENCE_S,
    ) -> None:
        self._runtime, self._patience_s = runtime, patience_s
        self._sources = list[_Source]()
        self._decision = Decision(runtime, calibration or runtime.info.calibration)
        self.now_s = -math.inf
        """How far the foremost source has come."""
        for sensor in sensors:
            self.add_source(sensor)

    def add_source(self, sensor: Sensor) -> int:
        """Returns its number."""
        self._sources.append(_Source(sensor))
        self._decision.add_source(sensor)
        return len(self._sources) - 1

    def mask(self, source: int, mask: Mask | None) -> None:
        """It holds from the camera's next stream on."""
        self._sources[source].mask = mask

    def push(self, source: int, time_s: float, samples: np.ndarray) -> list[Update]:
        """Samples from `time_s` on, as the sensor's front end reads them. They are not copied.

        After a gap, or with another size or number of channels, the stream starts afresh.
        """
        own = self._sources[source]
        if time_s < own.now_s - SLIP_S:
            raise ValueError(f"time ran backwards in source {source}: {own.now_s} to {time_s} s")
        if own.observer and not own.observer.windower.continues(time_s, samples):
            self._break_off(own)
        observer = own.observer or Observer(self._runtime, own.sensor, time_s, own.mask)
        own.observer = observer
        looks = observer.look_at(observer.windower.push(time_s, samples))
        return self.notice(source, looks, observer.windower.now_s)

    def notice(self, source: int, looks: Iterable[Look], now_s: float) -> list[Update]:
        """The second half of `push`, for windows whose features are stored."""
        own = self._sources[source]
        own.waiting.extend(looks)
        self.now_s = max(self.now_s, now_s)
        own.ended, own.now_s, own.last_heard_s = False, now_s, self.now_s
        for other in self._sources:
            if self.now_s - other.last_heard_s > STALLED_S + self._patience_s:
                self._break_off(other)
        return self._judge()

    def end(self, source: int) -> list[Update]:
        """A file has ended, or a live source is down. It may be pushed to again."""
        self._break_off(self._sources[source])
        return self._judge()

    def _break_off(self, source: _Source) -> None:
        if source.observer:
            source.waiting.extend(source.observer.look_at(source.observer.windower.finish()))
        source.waiting.append(source.now_s)
        source.observer, source.ended, source.last_heard_s = None, True, math.inf

    def _judge(self) -> list[Update]:
        """All that no source is still being waited for, in time order."""
        abreast = (s.now_s for s in self._sources if not s.ended)
        until_s = min((s for s in abreast if s >= self.now_s - self._patience_s), default=math.inf)
        updates: list[Update] = []
        while True:
            heads: dict[int, Look] = {}
            for number, source in enumerate(self._sources):
                while source.waiting and number not in heads:
                    if isinstance(head := source.waiting[0], Look):
                        heads[number] = head
                    else:
                        source.waiting.popleft()
                        updates += self._decision.finish(number, head)
            due_s = min((look.due_s for look in heads.values()), default=None)
            if due_s is None or due_s > until_s + 1e-6:
                return updates
            moment = {number: look for number, look in heads.items() if look.due_s == due_s}
            for number in moment:
                self._sources[number].waiting.popleft()
            updates += self._decision.add(moment)
