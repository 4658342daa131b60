"""Watches the sources of one sky. It looks only backwards, and holds the same state all day."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skyfuse.engine.context import Context
from skyfuse.engine.decision import Decision, Judged
from skyfuse.engine.masks import Mask
from skyfuse.engine.model_file import DecisionSettings
from skyfuse.engine.observer import Observer
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import Tokens
from skyfuse.engine.updates import Update
from skyfuse.sensors.common.windows import SLIP_S, WINDOW_S
from skyfuse.vocabulary import Sensor

PATIENCE_S = 0.5
STALLED_S = 2 * WINDOW_S
"""A source that sends nothing for this long, by the others' clocks, no longer holds an event."""


@dataclass
class _Source:
    sensor: Sensor
    alone: Context
    mask: Mask | None = None
    observer: Observer | None = None
    waiting: deque[Tokens | float] = field(default_factory=deque)
    """Windows that are not yet judged, and the times at which the stream ended."""
    first_track: int = 0
    tracks: int = 0
    """Each stream counts its tracks from 0, so they are moved past those of the earlier ones."""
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
        decision: DecisionSettings | None = None,
        patience_s: float = PATIENCE_S,
    ) -> None:
        self._runtime, self._patience_s = runtime, patience_s
        self._sources = list[_Source]()
        self._context = Context(runtime)
        self._decision = Decision(runtime.info.classes, decision or runtime.info.decision)
        self.now_s = -math.inf
        """How far the foremost source has come."""
        for sensor in sensors:
            self.add_source(sensor)

    def add_source(self, sensor: Sensor) -> int:
        """Returns its number."""
        self._sources.append(_Source(sensor, Context(self._runtime)))
        return len(self._sources) - 1

    def mask(self, source: int, mask: Mask | None) -> None:
        """It holds from the camera's next stream on."""
        self._sources[source].mask = mask

    def push(self, source: int, time_s: float, samples: np.ndarray, *more: Any) -> list[Update]:
        """The fields of a block, as the sensor's front end reads them. They are not copied.

        After a gap, or with another size or number of channels, the stream starts afresh.
        """
        own = self._sources[source]
        if time_s < own.now_s - SLIP_S:
            raise ValueError(f"time ran backwards in source {source}: {own.now_s} to {time_s} s")
        if own.observer and not own.observer.windower.continues(time_s, samples):
            self._break_off(own)
        observer = own.observer or Observer(self._runtime, own.sensor, time_s, own.mask)
        own.observer = observer
        windows = observer.observe(observer.windower.push(time_s, samples, *more))
        return self.notice(source, windows, observer.windower.now_s)

    def notice(self, source: int, windows: Iterable[Tokens], now_s: float) -> list[Update]:
        """The second half of `push`, for windows whose tokens are stored."""
        own = self._sources[source]
        _queue(own, windows)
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
            _queue(source, source.observer.observe(source.observer.windower.finish()))
        source.waiting.append(source.now_s)
        source.first_track = source.tracks
        source.observer, source.ended, source.last_heard_s = None, True, math.inf

    def _judge(self) -> list[Update]:
        """All that no source is still being waited for, in time order."""
        abreast = (s.now_s for s in self._sources if not s.ended)
        until_s = min((s for s in abreast if s >= self.now_s - self._patience_s), default=math.inf)
        steps = list(self._due(until_s))
        windows = [each for step in steps if isinstance(step, dict) for each in step.items()]
        fused, updates = self._context.judge(windows), list[Update]()
        judged = iter(zip(fused, self._alone(windows) or fused, strict=True))
        for step in steps:
            if isinstance(step, dict):
                moment = {source: Judged(tokens, *next(judged)) for source, tokens in step.items()}
                updates += self._decision.add(moment)
            else:
                updates += self._decision.finish(*step)
        return updates

    def _due(self, until_s: float) -> Iterator[dict[int, Tokens] | tuple[int, float, bool]]:
        """The windows of each moment, by source, and the ends of streams between them."""
        while True:
            for number, source in enumerate(self._sources):
                while source.waiting and not isinstance(end_s := source.waiting[0], Tokens):
                    source.waiting.popleft()
                    yield number, end_s, all(s.ended and not s.waiting for s in self._sources)
            firsts = ((n, each.waiting[0]) for n, each in enumerate(self._sources) if each.waiting)
            heads = {number: head for number, head in firsts if isinstance(head, Tokens)}
            due_s = min((tokens.due_s for tokens in heads.values()), default=None)
            if due_s is None or due_s > until_s + 1e-6:
                return
            moment = {number: each for number, each in heads.items() if each.due_s == due_s}
            for number in moment:
                self._sources[number].waiting.popleft()
            yield moment

    def _alone(self, windows: Sequence[tuple[int, Tokens]]) -> list[np.ndarray]:
        """What each window's source says without the others, if there are any."""
        if len(self._sources) == 1:
            return []
        said = [
            iter(source.alone.judge([each for each in windows if each[0] == number]))
            for number, source in enumerate(self._sources)
        ]
        return [next(said[number]) for number, _ in windows]


def _queue(source: _Source, windows: Iterable[Tokens]) -> None:
    for tokens in windows:
        source.waiting.append(
            tokens._replace(tracks=(tracks := tokens.tracks + source.first_track))
        )
        source.tracks = max(source.tracks, int(tracks.max(initial=-1)) + 1)
