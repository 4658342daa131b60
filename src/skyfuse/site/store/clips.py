"""Cuts a playable clip from a recording. H.264 is copied as it is, which costs next to nothing."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import av

from skyfuse.output import film
from skyfuse.output.drawing import drawn_size
from skyfuse.read import Block, Sound, Video, open_recording
from skyfuse.read.decoding import Decoder
from skyfuse.read.media import Media, find_tracks, packets_of
from skyfuse.read.video import DecodedVideo
from skyfuse.vocabulary import RecordingError

UNORDERED = "unordered"
"""The tag of a recording whose stamps do not say in which order its pictures are shown."""
_PLAYABLE = ("yuv420p", "yuvj420p")


def cut_clip(
    origin: Path, from_s: float, to_s: float, out: Path, sound: bool, fps: float | None
) -> float:
    """Returns when the clip starts in its origin: at a key frame, so perhaps before `from_s`."""
    sources = open_recording(origin, rate=fps)
    heard = [each for each in sources if isinstance(each, Sound) and sound][:1]
    with film.open_film(out) as file:
        if not isinstance(video := sources[0], Video):
            start_s, sound_track = max(from_s, 0), film.sound_track(file)
        else:
            start_s, sound_track = _pictures(origin, video, from_s, to_s, file, bool(heard))
        for each in heard:
            blocks = _between(each.timed(film.SOUND_RATE), start_s, to_s)
            film.write_sound(sound_track, blocks)
    return start_s


def _pictures(
    origin: Path, video: Video, from_s: float, to_s: float, file: Any, with_sound: bool
) -> tuple[float, Any]:
    media = Media.of(origin)
    track = find_tracks(media, video.fps)[0]
    with media.open() as source:
        stream: Any = source.streams[track.index]
        packets = _stamped(packets_of(source, stream), stream, media.origin_s, track.rate)
        packets = _from_key_frame(takewhile(lambda p: _seconds(p.dts, p) < to_s, packets), from_s)
        if (first := next(packets, None)) is None:
            raise RecordingError("it has no key frame")
        packets, start_s = chain([first], packets), _seconds(first.pts, first)
        context = stream.codec_context
        copied = context.name == "h264" and context.pix_fmt in _PLAYABLE
        unordered = media.container in ("avi", "h264") or UNORDERED in source.metadata
        if copied and not (unordered and context.has_b_frames):
            out = file.add_stream_from_template(stream)
            sound_track = with_sound and film.sound_track(file)
            for packet in in_order(packets, first.pts):
                packet.stream = out
                file.mux(packet)
            return start_s, sound_track
        frames = Decoder(stream, start_s, track.rate, unordered).frames(
            chain(packets, [av.Packet()])
        )
        if (opening := next(frames, None)) is None:
            raise RecordingError("none of its pictures can be decoded")
        facts = track.rate, None, track.pixel_aspect, video.sensor
        part = DecodedVideo(lambda: chain([opening], frames), [opening[1]], *facts)
        size, fps = drawn_size(part.width, part.height), min(track.rate, 30)
        out = film.picture_track(file, fps, size, threads=1)
        sound_track = with_sound and film.sound_track(file)
        film.write_pictures(out, _between(part.timed_colour(fps, *size), 0, to_s - start_s))
    return start_s, sound_track


def in_order(packets: Iterable[Any], first: int) -> Iterator[Any]:
    """With stamps that count from `first`, and never stand still, which a muxer refuses."""
    last = None
    for packet in packets:
        packet.dts = last = (
            packet.dts - first if last is None else max(packet.dts - first, last + 1)
        )
        packet.pts = max(packet.pts - first, last)
        yield packet


def _stamped(
    packets: Iterable[Any], stream: Any, origin_s: float | None, fps: float
) -> Iterator[Any]:
    """From the file's own time 0, with both stamps filled in."""
    step, shift = 1 / fps / stream.time_base, round((origin_s or 0) / stream.time_base)
    for number, packet in enumerate(takewhile(lambda each: each.time_base and each.size, packets)):
        if origin_s is None or (packet.pts is None and packet.dts is None):
            packet.pts = packet.dts = round(number * step)
        else:
            shown = packet.dts if packet.pts is None else packet.pts
            # Matroska leaves it out of the first packets, which come before what they show.
            decoded = shown - round(4 * step) if packet.dts is None else packet.dts
            packet.pts, packet.dts = shown - shift, decoded - shift
        yield packet


def _from_key_frame(packets: Iterator[Any], from_s: float) -> Iterator[Any]:
    held: list[Any] = []
    for packet in packets:
        if held and _seconds(packet.dts, packet) > from_s:
            yield from chain(held, [packet], packets)
            return
        held = [packet] if packet.is_keyframe else held and [*held, packet]
    yield from held


def _between(blocks: Iterator[Block], start_s: float, end_s: float) -> Iterator[Block]:
    """Timed from `start_s`. A recording that a kill cut off gives what it has."""
    with suppress(RecordingError):
        for time_s, samples in takewhile(lambda block: block.time_s < end_s, blocks):
            if time_s + len(samples) / film.SOUND_RATE > start_s:
                yield Block(time_s - start_s, samples)


def _seconds(stamp: int, packet: Any) -> float:
    return float(stamp * packet.time_base)
