"""Remembers a live source's latest packets, so that a clip can begin before its event did."""

import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import av

from skyfuse.site.store.clips import UNORDERED

KEPT_S, KEPT_BYTES = 30.0, 2**27
"""It keeps more than these seconds where the key frame that they build on is older."""


class _Kept(NamedTuple):
    time_s: float
    track: int
    data: bytes
    pts: int
    dts: int
    is_key: bool


@dataclass
class _Recording:
    file: Any
    tracks: dict[int, Any]
    start_s: float
    end_s: float
    last: dict[int, int] = field(default_factory=dict)


class Footage:
    """Packets also go to a NUT file for each recording, which can be read however it is cut off."""

    def __init__(self, streams: list[Any], unordered: bool) -> None:
        """The first stream is the picture, if there is one."""
        self._streams, self._lock = streams, threading.Lock()
        self._tags = {UNORDERED: "1"} if unordered else {}
        self._kept: deque[_Kept] = deque()
        self._keys_s: deque[float] = deque()
        """The times of the first stream's key frames."""
        self._bytes = 0
        self._recordings: dict[Path, _Recording] = {}

    def add(self, track: int, time_s: float, packet: Any) -> None:
        kept = _Kept(time_s, track, bytes(packet), packet.pts, packet.dts, packet.is_keyframe)
        with self._lock:
            self._kept.append(kept)
            self._bytes += len(kept.data)
            keys_s, since_s = self._keys_s, time_s - KEPT_S
            if kept.is_key and track == 0:
                keys_s.append(time_s)
            while len(keys_s) > 1 and keys_s[1] <= since_s:
                keys_s.popleft()
            since_s = min(since_s, keys_s[0]) if keys_s else since_s
            while self._bytes > KEPT_BYTES or self._kept[0].time_s < since_s:
                self._bytes -= len((oldest := self._kept.popleft()).data)
                if oldest.track == 0 and keys_s and keys_s[0] <= oldest.time_s:
                    keys_s.popleft()
            for path in list(self._recordings):
                self._write(path, kept)

    def start_of(self, from_s: float) -> float | None:
        """The last key frame by then, or else the first. Without any, the sound's packet."""
        with self._lock:
            keys = list(self._keys_s) or [each.time_s for each in self._kept if each.track]
        return max((each for each in keys if each <= from_s), default=keys[0]) if keys else None

    def record(self, path: Path, start_s: float, end_s: float) -> None:
        with self._lock:
            if not self._streams:
                return
            file = av.open(
                f"file:{path}", "w", "nut", {"flush_packets": "1", "max_interleave_delta": "1"}
            )
            tracks = {
                number: _add_track(file, stream)
                for number, stream in enumerate(self._streams)
                if number or self._keys_s
            }
            file.metadata.update(self._tags)
            file.start_encoding()
            self._recordings[path] = _Recording(file, tracks, start_s, end_s)
            for each in self._kept:
                self._write(path, each)

    def stop(self, path: Path) -> None:
        with self._lock:
            self._stop(path)

    def close(self) -> None:
        """Before its streams are."""
        with self._lock:
            for path in list(self._recordings):
                self._stop(path)
            self._streams, self._kept, self._keys_s = [], deque(), deque()

    def _write(self, path: Path, kept: _Kept) -> None:
        own = self._recordings.get(path)
        if not own or kept.time_s < own.start_s or kept.track not in own.tracks:
            return
        if kept.time_s > own.end_s:
            return self._stop(path)
        tick = self._streams[kept.track].time_base
        zero, packet = round(own.start_s / tick), av.Packet(kept.data)
        packet.dts = own.last[kept.track] = max(kept.dts - zero, own.last.get(kept.track, -1) + 1)
        packet.pts, packet.is_keyframe = max(kept.pts - zero, packet.dts), kept.is_key
        packet.stream, packet.time_base = own.tracks[kept.track], tick
        try:
            own.file.mux(packet)
        # The disk is full, and the clip ends here.
        except av.FFmpegError:
            self._stop(path)

    def _stop(self, path: Path) -> None:
        if recording := self._recordings.pop(path, None):
            with suppress(av.FFmpegError):
                recording.file.close()


def _add_track(file: Any, stream: Any) -> Any:
    track = file.add_stream_from_template(stream, opaque=True)
    # A stream that was joined between two key frames gave its size only to the decoder.
    if stream.type == "video" and not track.width:
        track.width, track.height = stream.width, stream.height
    return track
