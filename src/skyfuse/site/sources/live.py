"""A stream, standard input or a device. One that fails is tried again, for ever."""

import math
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import av

from skyfuse.read.media import BARE_STREAMS, bare_rate, frame_rate, moves
from skyfuse.site.health.states import Condition
from skyfuse.site.sources import snapshots
from skyfuse.site.sources.footage import Footage
from skyfuse.site.sources.inbox import Take
from skyfuse.site.sources.live_track import LiveTrack
from skyfuse.site.sources.liveness import SILENT_S
from skyfuse.site.sources.opening import JPEGS, open_live
from skyfuse.site.sources.pacing import Pacer
from skyfuse.site.sources.source import Feed, in_thread
from skyfuse.vocabulary import RecordingError

LONGEST_PAUSE_S = GONE_S = 30.0
GOOD_SPELL_S = 3.0
"""After a connection that delivered for this long, the pauses start again from the shortest."""
KEY_FRAME_S = 600.0
"""Packets that give no picture are borne this long: a new connection would only wait anew."""
LISTENING_S, FAST_S = 0.4, 8.0
"""A stream that brings this much in its first moment is a recording, and not a buffer's worth."""
_GATHERED_BYTES = 2**14
_UNTIMED = (*BARE_STREAMS, JPEGS)


class _Arrival(NamedTuple):
    track: int
    stamp_s: float
    came: float
    packet: Any


class Live:
    def __init__(self, feed: Feed) -> None:
        self._feed, self._tracks = feed, list[LiveTrack]()
        self._connected = self._tracks
        """Those of the latest connection, which may still be decoded after it has ended."""
        self._opening: float | None = None
        self._by_arrival = False
        self._delivered = -math.inf
        """Until when the last connection was alive."""
        self._checks = {each: feed.checks(f"{each} checks") for each in ("picture", "sound")}
        """They outlast a connection, since a new one uncovers no lens."""

    def run(self) -> bool:
        """Returns only if the source can end: whether it did so without a fault."""
        feed, pause_s = self._feed, 0.5
        while True:
            began = self._opening = time.monotonic()
            try:
                with open_live(feed.settings) as file:
                    # A playlist has a size too, however long its stream goes on.
                    has_end = file.duration if file.format.name == "hls" else (file.size or 0) > 0
                    self._opening = None
                    self._follow(file)
                if has_end or feed.settings.kind == "input":
                    feed.health.reset(feed.name, Condition("ended"))
                    return True
                cause = "its stream has stopped"
            except Exception as error:
                cause = _cause(error)
            self._opening, self._tracks = None, []
            feed.health.reset(feed.name, Condition("down", cause))
            if feed.settings.kind == "input":
                return False
            lasted = self._delivered - began >= GOOD_SPELL_S
            time.sleep(pause_s := 1 if lasted else min(2 * pause_s, LONGEST_PAUSE_S))

    def tick(self) -> None:
        """Notices what the reading thread cannot, since it is waiting."""
        feed, due = self._feed, time.monotonic() - SILENT_S
        if (self._opening or time.monotonic()) < due:
            feed.health.set(
                feed.name, "link", Condition("down", f"nothing came for {SILENT_S:g} s")
            )
        for track in self._tracks:
            track.tick()

    def _report_link(self) -> None:
        """Sound that flows says nothing of the picture, so every track must have spoken first."""
        if all(track.has_reported for track in self._connected):
            self._feed.health.set(self._feed.name, "link", Condition("ok"))

    def _follow(self, file: Any) -> None:
        feed = self._feed
        self._tracks = self._connected = tracks = self._choose(file)
        arrivals = self._arrivals(file, tracks)
        first, is_fast = _listen(arrivals)
        if not first:
            raise RecordingError("it sends nothing")
        if self._by_arrival and not is_fast:
            arrivals, first = map(_as_it_came, arrivals), [_as_it_came(first[-1])]
        origin_s = min(_shown_s(each) for each in first)
        began = min(each.came - (each.stamp_s - origin_s) for each in first)
        footage = Footage([track.stream for track in tracks], tracks[0].unordered)
        take = Take(feed.name, first[0].came if is_fast else began, footage=footage)
        channels = feed.inbox.open(take, [track.has_more for track in tracks])
        pacers = [Pacer(-origin_s) for _ in tracks]
        try:
            for track, channel in zip(tracks, channels, strict=True):
                in_thread(partial(track.decode, channel, self._checks[track.name]))
            for number, stamp_s, came, packet in chain(first, arrivals):
                if tracks[number].fault:
                    break
                time_s = stamp_s + pacers[number].shift(stamp_s, came - take.began)
                decoded = round(time_s / packet.time_base)
                packet.pts, packet.dts = decoded + (packet.pts - packet.dts), decoded
                footage.add(number, time_s, packet)
                tracks[number].put(time_s, packet, channels[number])
        finally:
            self._tracks = []
            for track in tracks:
                track.close()
            # An event may yet begin in what is left, and its clip needs the streams.
            for channel in channels:
                channel.judged.wait()
            footage.close()
            self._delivered = tracks[0].liveness.heard
        for fault in (track.fault for track in tracks if track.fault):
            raise fault

    def _choose(self, file: Any) -> list[LiveTrack]:
        """Its first picture track and its first sound track."""
        feed, form, tracks = self._feed, file.format.name, []
        self._by_arrival = False
        for streams in (list(filter(moves, file.streams.video)), file.streams.audio):
            if not (streams and feed.wants(streams[0].type == "video")):
                continue
            if not (stream := next((each for each in streams if each.codec_context), None)):
                what = "picture" if streams[0].type == "video" else "sound"
                feed.health.set(
                    feed.name, what, Condition("down", f"its {what} is in an unknown codec")
                )
                continue
            fps = frame_rate(stream) if stream.type == "video" else None
            if fps and form in _UNTIMED:
                fps, origin = bare_rate(stream, form, feed.settings.rate)
                self._by_arrival = origin == "assumed"
            tracks.append(LiveTrack(feed, stream, fps, form in BARE_STREAMS, self._report_link))
        if not tracks:
            raise RecordingError("it has no track that can be judged")
        return tracks

    def _arrivals(self, file: Any, tracks: list[LiveTrack]) -> Iterator[_Arrival]:
        """With both stamps filled in. A sound card's are the wall clock's, so it is counted."""
        numbers = {track.stream.index: number for number, track in enumerate(tracks)}
        counted = file.format.name in (*_UNTIMED, "alsa")
        next_s = [0.0] * len(tracks)
        for packet in self._packets(file):
            came = time.monotonic()
            if self._feed.settings.kind != "input":
                _check_alive(tracks[0], came)
            if not packet.size or packet.stream_index not in numbers:
                continue
            track, tick_s = tracks[number := numbers[packet.stream_index]], float(packet.time_base)
            known = [each for each in (packet.dts, packet.pts) if each is not None and not counted]
            stamp_s = known[0] * tick_s if known else next_s[number]
            packet.dts = round(stamp_s / tick_s)
            packet.pts = known[-1] if known else packet.dts
            next_s[number] = stamp_s + _length_s(packet, track, file.format.name)
            track.liveness.came(came)
            yield _Arrival(number, stamp_s, came, packet)

    def _packets(self, file: Any) -> Iterator[Any]:
        if file.format.name == "alsa":
            return _gathered(file.demux())
        if self._feed.settings.kind == "stream" and file.format.name in (JPEGS, "mjpeg"):
            return self._jpegs(file.demux())
        return iter(file.demux())

    def _jpegs(self, packets: Iterator[Any]) -> Iterator[Any]:
        """An answer that holds only one picture is a snapshot."""
        count = 0
        for packet in snapshots.to_the_close(packets):
            count += 1
            yield packet
        if count == 1:
            self._by_arrival = True
            for picture in snapshots.pictures(self._feed.settings, bytes(packet)):
                yield _packet_like(packet, picture)


def _check_alive(track: LiveTrack, now: float) -> None:
    """Other tracks can keep a connection alive whose picture has stopped."""
    if now - track.liveness.latest > GONE_S:
        raise RecordingError(f"no {track.name} came for {GONE_S:g} s")
    if now - track.liveness.heard > (KEY_FRAME_S if track.fps else GONE_S):
        raise RecordingError(track.why_silent())


def _packet_like(other: Any, data: bytes) -> Any:
    packet = av.Packet(data)
    packet.stream, packet.time_base, packet.is_keyframe = other.stream, other.time_base, True
    return packet


def _gathered(packets: Iterator[Any]) -> Iterator[Any]:
    """A sound card delivers a few samples at a time."""
    held = bytearray()
    for packet in packets:
        held.extend(packet)
        if len(held) >= _GATHERED_BYTES:
            yield _packet_like(packet, bytes(held))
            held = bytearray()


def _listen(arrivals: Iterator[_Arrival]) -> tuple[list[_Arrival], bool]:
    """The first packets, which tell how far the stream has come; and whether it is a recording."""
    first: list[_Arrival] = []
    for each in arrivals:
        first.append(each)
        if each.came - first[0].came > LISTENING_S:
            return first, False
        if each.stamp_s - first[0].stamp_s > FAST_S:
            break
    return first, True


def _as_it_came(arrival: _Arrival) -> _Arrival:
    return arrival._replace(stamp_s=arrival.came)


def _shown_s(arrival: _Arrival) -> float:
    packet = arrival.packet
    return arrival.stamp_s + float((packet.pts - packet.dts) * packet.time_base)


def _length_s(packet: Any, track: LiveTrack, form: str) -> float:
    if track.fps:
        return 1 / track.fps
    if form == "alsa":
        return packet.size * 8 / track.stream.codec_context.bit_rate
    return float((packet.duration or 0) * packet.time_base)


def _cause(error: Exception) -> str:
    """Never FFmpeg's whole message, which quotes the address."""
    if isinstance(error, av.ExitError):
        return f"nothing came for {SILENT_S:g} s"
    if isinstance(error, av.FFmpegError | OSError):
        return error.strerror or type(error).__name__
    return str(error) if isinstance(error, RecordingError) else type(error).__name__
