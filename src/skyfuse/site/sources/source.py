"""What every kind of source does: it pours its tracks into its sky."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from skyfuse.engine.runtime import Runtime
from skyfuse.read import Block, Source, Video
from skyfuse.site.health.checks import Checks
from skyfuse.site.health.states import Condition, Health
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.inbox import Channel, Inbox

BLOCK_S = 0.2
"""Sound goes in short blocks, so that it is never far ahead of the picture."""
LATE_S, STRETCH_S, BEHIND_FOR_S = 4.0, 6.0, 30.0


@dataclass(frozen=True)
class Feed:
    """A source of the site, with all that it needs."""

    name: str
    settings: SourceSettings
    runtime: Runtime
    inbox: Inbox
    health: Health
    warn: Callable[[str], None]

    def wants(self, is_picture: bool) -> bool:
        return self.settings.sensor != "audio" if is_picture else self.settings.sound

    def checks(self, part: object, lasts_s: float = math.inf) -> Checks:
        """For the track that is this part of the source's health."""
        return Checks(partial(self.health.set, self.name, part, lasts_s=lasts_s))

    def pour(
        self, channel: Channel, source: Source, checks: Checks | None, keep: Callable[[Block], bool]
    ) -> None:
        """`keep` sees each block, and may drop it."""
        channel.source, front_end = source, self.runtime.info.features.front_end(source.sensor)
        if isinstance(source, Video):
            source.stills = channel.stills
        for block in _short(front_end.read(source), front_end.rate):
            if checks and source.sensor != "radar":
                checks.add(block)
            if keep(block):
                self.inbox.put(channel, block, front_end.rate)


class Shedder:
    """Drops what has waited too long, but leaves stretches that are long enough to be judged."""

    def __init__(self, feed: Feed) -> None:
        self._feed, self._resumed_s, self._shedding = feed, 0.0, False

    def keeps(self, time_s: float, late_s: float, can_resume: bool = True) -> bool:
        if self._shedding and can_resume and late_s < LATE_S / 2:
            self._shedding, self._resumed_s = False, time_s
        elif not self._shedding and late_s > LATE_S and time_s - self._resumed_s > STRETCH_S:
            self._shedding = True
        if self._shedding:
            behind = Condition("behind", "judging cannot keep up, so parts of it are dropped")
            self._feed.health.set(self._feed.name, "pace", behind, BEHIND_FOR_S)
        return not self._shedding


def in_thread(work: Callable[[], None]) -> threading.Thread:
    """A daemon, since nothing can interrupt a read from a device or a pipe."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _short(blocks: Iterator[Block], rate: int) -> Iterator[Block]:
    step = round(BLOCK_S * rate)
    for time_s, samples, colours, _ in blocks:
        for at in range(0, len(samples), step):
            yield Block(time_s + at / rate, samples[at : at + step], colours[at : at + step])
