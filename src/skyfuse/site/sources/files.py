"""Judges one file: replayed at its own pace, or as fast as it goes."""

import math
import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path

from skyfuse.output.text import printable
from skyfuse.read import Block, Source, Still, Video, open_recording
from skyfuse.read.media import Media, find_tracks, packets_of
from skyfuse.site.health.checks import Checks
from skyfuse.site.health.states import Condition
from skyfuse.site.sources.inbox import Channel, Take
from skyfuse.site.sources.source import LATE_S, Feed, Shedder, in_thread
from skyfuse.vocabulary import RecordingError


def open_file(feed: Feed, path: Path) -> list[Source]:
    sources = open_recording(path, feed.settings.sensor, feed.settings.rate)
    if isinstance(sources[0], Still):
        raise RecordingError("a still picture cannot be watched: give it to `skyfuse predict`")
    wanted = [s for s in sources if s.sensor == "radar" or feed.wants(isinstance(s, Video))]
    if not wanted:
        raise RecordingError("it holds only sound, which is turned off")
    return wanted


def judge_file(
    feed: Feed,
    take: Take,
    sources: list[Source],
    checks_of: Callable[[int], Checks] | None,
    give_way: Callable[[], object] = lambda: None,
) -> None:
    """Returns when all of it is judged. What was read before a fault is judged too.

    `checks_of` takes a track's number. `give_way` is called before each block, and may wait.
    """
    faults: list[Exception] = []

    def pour(channel: Channel, source: Source) -> None:
        shedder, checks = Shedder(feed), checks_of(channel.number) if checks_of else None
        keys_s, key_s = _key_frames_s(take, channel.number, source), -math.inf

        def keep(block: Block) -> bool:
            nonlocal key_s
            give_way()
            while checks and key_s < block.time_s + 1:
                checks.key_frames_s.append(key_s := next(keys_s, math.inf))
            # A replay stands for a live source, but is given longer: it should match `predict`.
            return not take.paced or shedder.keeps(block.time_s, take.now_s - block.time_s - LATE_S)

        try:
            if checks:
                checks.resume(take.utc(0))
            feed.pour(channel, source, checks, keep)
        except Exception as error:
            faults.append(error)
        finally:
            keys_s.close()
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
        judge_file(feed, take, sources, feed.checks)
    except RecordingError as error:
        feed.health.reset(feed.name, Condition("down", str(error)))
        return False
    feed.health.reset(feed.name, Condition("ended"))
    return True


def _key_frames_s(take: Take, number: int, source: Source) -> Generator[float, None, None]:
    """Their times. Nothing is decoded."""
    if not (take.file and isinstance(source, Video)):
        return
    track = find_tracks(media := Media.of(take.file), source.fps)[number]
    with media.open() as file:
        for count, packet in enumerate(packets_of(file, file.streams[track.index])):
            if not packet.is_keyframe:
                continue
            if packet.pts is None or packet.time_base is None or media.origin_s is None:
                yield count / track.rate
            else:
                yield float(packet.pts * packet.time_base) - media.origin_s
