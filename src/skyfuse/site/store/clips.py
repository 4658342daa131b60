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
_LONGEST_LEAD_S = 10.0
"""A copy starts at a key frame. If that is further back, the clip is encoded anew."""


def cut_clip(
    origin: Path, from_s: float, to_s: float, out: Path, sound: bool, fps: float | None
) -> float:
    """Returns when the clip starts in its origin: at a key frame, so perhaps before `from_s`."""
    sources = open_recording(origin, rate=fps)
    heard = next((each for each in sources if isinstance(each, Sound) and sound), None)
    blocks = _readable(heard.timed(film.SOUND_RATE)) if heard else iter(())
    first = next(blocks, None)
    channels = first.samples.shape[1] if first else 0
    with film.open_film(out) as file:
        if isinstance(video := sources[0], Video):
            start_s, sound_track = _pictures(origin, video, from_s, to_s, file, channels)
        elif channels:
            start_s, sound_track = max(from_s, 0), film.sound_track(file, channels)
        else:
            raise RecordingError("it holds no sound")
        if first:
            film.write_sound(sound_track, _between(chain([first], blocks), start_s, to_s))
    return start_s


def _pictures(
    origin: Path, video: Video, from_s: float, to_s: float, file: Any, channels: int
) -> tuple[float, Any]:
    """Also adds the sound's track, since all tracks must be there before any is written."""
    media = Media.of(origin)
    track = find_tracks(media, video.fps)[0]
    with media.open() as source:
        stream: Any = source.streams[track.index]
        packets = _stamped(packets_of(source, stream), stream, media.origin_s, track.rate)
        packets = _from_key_frame(takewhile(lambda p: _seconds(p.dts, p) < to_s, packets), from_s)
        if (first := next(packets, None)) is None:
            raise RecordingError("it has no key frame")
        packets, key_s = chain([first], packets), _seconds(first.pts, first)
        start_s = key_s if from_s - key_s <= _LONGEST_LEAD_S else from_s
        context = stream.codec_context
        copied = context.name == "h264" and context.pix_fmt in _PLAYABLE and start_s == key_s
        unordered = media.container in ("avi", "h264") or UNORDERED in source.metadata
        if copied and not (unordered and context.has_b_frames):
            out = file.add_stream_from_template(stream)
            sound_track = channels and film.sound_track(file, channels)
            for packet in in_order(packets, first.pts):
                packet.stream = out
                file.mux(packet)
            return start_s, sound_track
        decoded = Decoder(stream, key_s, track.rate, unordered).frames(
            chain(packets, [av.Packet()])
        )
        lead_s = start_s - key_s
        frames = ((at_s - lead_s, each) for at_s, each in decoded if at_s > lead_s - 1e-3)
        if (opening := next(frames, None)) is None:
            raise RecordingError("none of its pictures can be decoded")
        facts = track.rate, None, track.pixel_aspect, video.sensor
        part = DecodedVideo(lambda: chain([opening], frames), [opening[1]], *facts)
        size, fps = drawn_size(part.width, part.height), min(track.rate, 30)
        out = film.picture_track(file, fps, size, threads=1)
        sound_track = channels and film.sound_track(file, channels)
        pictures = _readable(part.timed_colour(fps, *size))
        film.write_pictures(out, _between(pictures, 0, to_s - start_s))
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


def _readable(blocks: Iterator[Block]) -> Iterator[Block]:
    """A recording that a kill cut off gives what it has."""
    with suppress(RecordingError):
        yield from blocks


def _between(blocks: Iterator[Block], start_s: float, end_s: float) -> Iterator[Block]:
    """Timed from `start_s`."""
    for time_s, samples, *_ in takewhile(lambda block: block.time_s < end_s, blocks):
        if time_s + len(samples) / film.SOUND_RATE > start_s:
            yield Block(time_s - start_s, samples)


def _seconds(stamp: int, packet: Any) -> float:
    return float(stamp * packet.time_base)
