"""Decodes one track's packets into frames with their true times, past any damage."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from skyfuse.read import limits

if TYPE_CHECKING:
    from av import Packet

Frames = Iterator[tuple[float, Any]]
"""PyAV's frames of picture or of sound, each after its time in seconds."""
_BACKWARDS_S = 0.4
"""A stamp this much too early is a clock that has started again, as in files that were joined."""
_MOST_REORDERED = 32
_threads = 0


def limit_threads(n: int) -> None:
    """Cap the threads of every decoder that this process starts. 0 lets each choose."""
    global _threads
    _threads = n


class Decoder:
    """Time 0 is the stamp `origin_s`. Without one, frames are counted and stamps are ignored.

    If the stamps are `unordered`, each frame that comes out takes the earliest that went in.
    """

    def __init__(
        self, stream: Any, origin_s: float | None, fps: float | None, unordered: bool = False
    ) -> None:
        self._stamps = deque[int | None](maxlen=_MOST_REORDERED if unordered else 0)
        self._context, self._tick_s = stream.codec_context, float(stream.time_base)
        self._shift_s = None if origin_s is None else -origin_s
        self._frame_s = 1 / fps if fps else None
        if stream.type == "video":
            self._context.options["max_pixels"] = str(limits.MAX_PIXELS)
            self._context.thread_type, self._context.thread_count = "AUTO", _threads
        self.end_s = self._latest_s = 0.0
        self.damaged = 0
        self.ends_broken = False

    def frames(self, packets: Iterable["Packet"]) -> Frames:
        """An empty packet is the last, and brings out what the decoder still holds."""
        from av import FFmpegError

        cut_short = False
        for packet in packets:
            self._stamps.append(packet.pts)
            cut_short = packet.is_corrupt if packet.size else cut_short
            try:
                frames = self._context.decode(packet)
            except FFmpegError:
                self.damaged, self.ends_broken = self.damaged + 1, True
                continue
            for frame in frames:
                self.ends_broken = frame.is_corrupt
                self.damaged += self.ends_broken
                yield self._time_of(frame), frame
        self.ends_broken |= cut_short

    def _time_of(self, frame: Any) -> float:
        time_s = self.end_s
        stamp = self._stamps.popleft() if self._stamps else frame.best_effort_timestamp
        if stamp is not None and self._shift_s is not None:
            time_s = stamp * self._tick_s + self._shift_s
            if time_s < self._latest_s - _BACKWARDS_S:
                self._shift_s += self.end_s - time_s
                time_s = self.end_s
        self._latest_s = max(self._latest_s, time_s)
        self.end_s = time_s + (self._frame_s or frame.samples / frame.sample_rate)
        return time_s
