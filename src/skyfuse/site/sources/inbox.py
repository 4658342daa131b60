"""Gathers the tracks of one sky's sources, and hands out their blocks in order of time."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skyfuse.read import Block, Source
from skyfuse.sensors.common.windows import WINDOW_S

if TYPE_CHECKING:
    from skyfuse.site.sources.footage import Footage

HELD_S = 1.2
"""A track that is this far ahead of the judging waits."""
PATIENCE_S = 0.4
_BETWEEN_TAKES_S = 8
_STILLS = 7


@dataclass(eq=False)
class Take:
    """One connection or one file of a source. Its own times count from its start."""

    source: str
    began: float
    """When its time 0 was, on the monotonic clock."""
    start_s: float = 0.0
    """The same on the sky's clock."""
    recorded: float | None = None
    """The same in UTC, for a recorder's file."""
    file: Path | None = None
    paced: bool = False
    footage: "Footage | None" = None
    repeated: bool = False
    """Whether a part of this file has been judged before."""
    is_watched: bool = True
    """Or else it was given to `predict`."""
    old: bool = False
    """Whether it was recorded too long ago to alert for."""
    goes_on: Callable[[], bool] = lambda: False
    """Whether the next file is on its way."""

    @property
    def now_s(self) -> float:
        return time.monotonic() - self.began

    def utc(self, own_s: float) -> float:
        """By the wall clock as it stands now, so that its jumps reach nothing else."""
        return own_s + (time.time() - self.now_s if self.recorded is None else self.recorded)


@dataclass(eq=False)
class Channel:
    """One track of a take."""

    take: Take
    number: int
    has_more: Callable[[], bool]
    """Whether its next block is only a matter of decoding, and so worth waiting for."""
    source: Source | None = None
    blocks: deque[tuple[float, float, Block]] = field(default_factory=deque)
    """Each after the time that it came, and the time that it ends on the sky's clock."""
    reached_s: float = -math.inf
    closed: bool = False
    judged: threading.Event = field(default_factory=threading.Event)
    stills: deque[tuple[float, Any]] = field(default_factory=lambda: deque(maxlen=_STILLS))


class Inbox:
    def __init__(self, phase_s: float) -> None:
        """A take that is alone starts `phase_s` after a main window does."""
        self._phase_s = phase_s
        self._changed = threading.Condition()
        self._channels: list[Channel] = []
        self._origin, self._latest_s = 0.0, 0.0

    def open(self, take: Take, tracks: list[Callable[[], bool]]) -> list[Channel]:
        with self._changed:
            if not self._channels:
                self._latest_s = WINDOW_S * math.ceil(
                    (self._latest_s + _BETWEEN_TAKES_S) / WINDOW_S
                )
                self._origin = take.began - self._latest_s - self._phase_s
            take.start_s = round(take.began - self._origin, 6)
            if take.paced:  # Files that are replayed together start together.
                take.start_s = WINDOW_S * round(take.start_s / WINDOW_S)
                take.began = self._origin + take.start_s
            channels = [Channel(take, *each, reached_s=take.start_s) for each in enumerate(tracks)]
            self._channels += channels
            return channels

    def put(self, channel: Channel, block: Block, rate: float) -> None:
        start_s = channel.take.start_s + block.time_s
        end_s = start_s + len(block.samples) / rate
        with self._changed:
            while channel.blocks and start_s - channel.blocks[0][1] > HELD_S:
                self._changed.wait()
            channel.blocks.append((time.monotonic(), end_s, block._replace(time_s=start_s)))
            self._latest_s = max(self._latest_s, end_s)
            if len(channel.blocks) == 1:
                self._changed.notify_all()

    def close(self, channel: Channel) -> None:
        with self._changed:
            channel.closed = True
            self._changed.notify_all()

    def next(self, timeout_s: float) -> tuple[Channel, Block | None] | None:
        """The earliest block, or a channel that has ended. None if neither comes in time."""
        deadline = time.monotonic() + timeout_s
        with self._changed:
            while (now := time.monotonic()) < deadline:
                if ended := next((c for c in self._channels if c.closed and not c.blocks), None):
                    self._channels.remove(ended)
                    return ended, None
                filled = (each for each in self._channels if each.blocks)
                first = min(filled, key=lambda each: each.blocks[0][1], default=None)
                due = deadline if first is None else self._due(first, now)
                if first and due <= now:
                    _, first.reached_s, block = first.blocks.popleft()
                    # Waking a decoder for every block would cost more than the block.
                    if not first.blocks or first.blocks[-1][1] - first.reached_s < HELD_S / 2:
                        self._changed.notify_all()
                    return first, block
                self._changed.wait(min(due, deadline) - now)
        return None

    def _due(self, first: Channel, now: float) -> float:
        """A track that lags is waited for briefly, and one that has stalled not at all."""
        came, end_s, _ = first.blocks[0]
        due = self._origin + end_s if first.take.paced else now
        for other in self._channels:
            if not other.blocks and other.reached_s < end_s:
                if other.has_more():
                    due = max(due, now + 0.05)
                elif other.reached_s > end_s - WINDOW_S:
                    due = max(due, came + PATIENCE_S)
        return due
