"""One track of a live connection: its packets wait here, and are decoded in a thread."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import av

from skyfuse.read import Source, limits
from skyfuse.read.decoding import Decoder, Frames
from skyfuse.read.sound import DecodedSound
from skyfuse.read.video import DecodedVideo
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.site.health.checks import Checks
from skyfuse.site.health.states import Condition
from skyfuse.site.sources.inbox import Channel
from skyfuse.site.sources.liveness import SILENT_S, Liveness
from skyfuse.site.sources.source import BLOCK_S, Feed, Shedder
from skyfuse.vocabulary import CAMERAS

AHEAD_S, MOST_BYTES = 3.0, 2**28


class LiveTrack:
    def __init__(
        self, feed: Feed, stream: Any, fps: float | None, bare: bool, reported: Callable[[], None]
    ) -> None:
        """Sound has no `fps`. `reported` is called each time that it has reported its health."""
        self.unordered = bare and bool(stream.codec_context.has_b_frames)
        """Whether its stamps follow the order of decoding, which is not that of showing."""
        self.stream, self.fps, self.name = stream, fps, "picture" if fps else "sound"
        self.liveness, self._delivers = Liveness(time.monotonic()), False
        self.fault: Exception | None = None
        self._feed, self._changed = feed, threading.Condition()
        self._packets: deque[tuple[float, float, Any]] = deque()
        self._bytes, self._idle, self._closed = 0, True, False
        self.has_reported, self._reported = False, reported
        self._key_s = self._shown_s = -math.inf
        """The times of the latest key frame that came, and of the latest frame that was decoded."""
        self._too_slow = self._discarding = False

    def has_more(self) -> bool:
        return bool(self._packets) or not self._idle

    def put(self, time_s: float, packet: Any, channel: Channel) -> None:
        """Only a stream that is ahead of the clock is made to wait."""
        with self._changed:
            while self._packets and time_s - self._packets[0][0] > AHEAD_S and not self._closed:
                if time_s < channel.take.now_s:
                    break
                self._changed.wait(0.1)
            self._packets.append((time_s, time.monotonic(), packet))
            self._bytes += packet.size
            if packet.is_keyframe or not self.fps:
                self._key_s = time_s
            while self._bytes > MOST_BYTES:
                self._bytes -= self._packets.popleft()[2].size
            if self._idle:
                self._changed.notify_all()

    def tick(self) -> None:
        with self._changed:
            if self.liveness.is_silent(time.monotonic()) and not self._closed:
                self._delivers = False
                self._report(Condition("down", self.why_silent()))

    def why_silent(self) -> str:
        if time.monotonic() - self.liveness.latest < SILENT_S:
            if self._too_slow:
                return f"its pictures come over {WINDOW_S:g} s apart, too seldom to follow a target"
            if self._key_s == -math.inf and self.fps:
                return "it has sent no key frame yet: set the camera to send one every few seconds"
        return f"no {self.name} came for {SILENT_S:g} s"

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def decode(self, channel: Channel, checks: Checks) -> None:
        try:
            checks.resume(channel.take.began)
            if source := self._source(channel, checks):
                self._feed.pour(channel, source, checks, self._hear)
        # Whatever it is, the connection is reported as down and made again.
        except Exception as error:
            self.fault = error
        finally:
            self.close()
            self._feed.inbox.close(channel)

    def _source(self, channel: Channel, checks: Checks) -> Source | None:
        frames = self._frames(channel, checks)
        if (first := next(frames, None)) is None:
            return None
        if not self.fps:
            return DecodedSound(lambda: chain([first], frames), first[1].rate, None, BLOCK_S)
        limits.check_picture(first[1].width, first[1].height)
        sensor = self._feed.settings.sensor
        facts = self.fps, None, float(self.stream.sample_aspect_ratio or 1)
        camera = sensor if sensor in CAMERAS else None
        return DecodedVideo(lambda: chain([first], frames), [first[1]], *facts, camera)

    def _frames(self, channel: Channel, checks: Checks) -> Frames:
        decoder = Decoder(self.stream, 0.0, self.fps, self.unordered)
        for time_s, frame in decoder.frames(self._taken(channel)):
            # A window must hold two pictures for anything to be found in it.
            apart_s, self._shown_s = time_s - self._shown_s, time_s
            self._too_slow = bool(self.fps) and WINDOW_S < apart_s < math.inf
            if self.fps and frame.key_frame:
                checks.key_frames_s.append(time_s)
            if not self._discarding:
                yield time_s, frame

    def _hear(self, block: object) -> bool:
        with self._changed:
            if self._too_slow:
                return True
            self.liveness.decoded()
            if not (self._delivers or self.liveness.is_silent(time.monotonic())):
                self._delivers = True
                self._report(None)
        return True

    def _report(self, condition: Condition | None) -> None:
        self._feed.health.set(self._feed.name, self.name, condition)
        self.has_reported = True
        self._reported()

    def _taken(self, channel: Channel) -> Iterator[Any]:
        shedder, dropped = Shedder(self._feed), False
        while True:
            with self._changed:
                self._idle = True
                self._changed.wait_for(lambda: self._packets or self._closed)
                self._idle = False
                if not self._packets:
                    break
                time_s, came, packet = self._packets.popleft()
                self._bytes -= packet.size
                if not self._packets or self._packets[-1][0] - time_s < AHEAD_S / 2:
                    self._changed.notify_all()
            late_s = min(time.monotonic() - came, channel.take.now_s - time_s)
            can_decode = packet.is_keyframe or not (self.fps and dropped)
            self._discarding = not shedder.keeps(time_s, late_s, can_decode)
            # Until a key frame is in sight, what is shed is still decoded: the rest builds on it.
            dropped = self._discarding and (time_s < self._key_s or not can_decode)
            if self._discarding:
                self.liveness.decoded()
            if not dropped:
                yield packet
        yield av.Packet()
