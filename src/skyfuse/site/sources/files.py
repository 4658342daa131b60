"""Judges one file: replayed at its own pace, or as fast as it goes."""

import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from skyfuse.output.text import printable
from skyfuse.read import Block, Source, Video, open_recording
from skyfuse.site.health import Condition
from skyfuse.site.inbox import Channel, Take
from skyfuse.site.sources.source import LATE_S, Feed, Shedder, in_thread
from skyfuse.site.vitals import Vitals
from skyfuse.vocabulary import RecordingError


def open_file(feed: Feed, path: Path) -> list[Source]:
    sources = open_recording(path, feed.settings.sensor, feed.settings.rate)
    wanted = [s for s in sources if s.sensor == "radar" or feed.wants(isinstance(s, Video))]
    if not wanted:
        raise RecordingError("it holds only sound, which is turned off")
    return wanted


def judge_file(feed: Feed, take: Take, sources: list[Source], vitals: dict[int, Vitals]) -> None:
    """Returns when all of it is judged. What was read before a fault is judged too."""
    faults: list[Exception] = []

    def pour(channel: Channel, source: Source) -> None:
        shedder = Shedder(feed)

        def keep(block: Block) -> bool:
            # A replay stands for a live source, but is given longer: it should match `predict`.
            return not take.paced or shedder.keeps(block.time_s, take.now_s - block.time_s - LATE_S)

        try:
            feed.pour(channel, source, vitals[channel.number], keep)
        except Exception as error:
            faults.append(error)
        finally:
            feed.inbox.close(channel)

    channels = feed.inbox.open(take, [lambda: True] * len(sources))
    for each in zip(channels, sources, strict=True):
        in_thread(partial(pour, *each))
    for channel in channels:
        channel.judged.wait()
    assert take.file
    for note in sources[0].notes:
        feed.warn(f"{printable(take.file.name)}: {note}")
    if faults:
        raise RecordingError(str(faults[0])) from faults[0]


def replay(feed: Feed, sources: list[Source]) -> bool:
    """Whether it could be read to its end."""
    take = Take(
        feed.name, time.monotonic(), file=Path(feed.settings.address).absolute(), paced=True
    )
    feed.health.reset(feed.name, Condition("ok"))
    try:
        judge_file(feed, take, sources, defaultdict(Vitals))
    except RecordingError as error:
        feed.health.reset(feed.name, Condition("down", str(error)))
        return False
    feed.health.reset(feed.name, Condition("ended"))
    return True
