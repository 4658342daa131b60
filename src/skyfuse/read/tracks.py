"""Opens each readable track of a media file as a source, and names the others."""

from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np

from skyfuse.read.decoding import Decoder
from skyfuse.read.media import Media, Track, find_tracks, packets_of
from skyfuse.read.pixels import stored_luma
from skyfuse.read.sound import DecodedSound
from skyfuse.read.video import DecodedVideo
from skyfuse.vocabulary import RecordingError, Sensor

_SAMPLES = 3
_SAMPLED_PACKETS = 900
_BLANK_LEVELS = 4


def open_tracks(
    media: Media, camera: Sensor | None = None, fps: float | None = None
) -> list[DecodedVideo | DecodedSound]:
    """Pictures first. `fps` is that of a bare stream."""
    sources: list[DecodedVideo | DecodedSound] = []
    faults = []
    for track in find_tracks(media, fps):
        frames, facts = partial(media.frames, track), (track.rate, media.duration_s)
        if not track.rate:
            faults.append(f"its {track.name} is in an unknown codec")
        elif not (first := _first_frames(media, track)):
            faults.append(f"its {track.name} cannot be decoded")
        elif track.is_picture:
            sources.append(video := DecodedVideo(frames, first, *facts, track.pixel_aspect, camera))
            video.rate_origin = track.rate_origin
        else:
            sources.append(DecodedSound(frames, *facts))
    if not sources:
        raise RecordingError(f"damaged, or not readable: {', and '.join(faults)}")
    media.notes += [f"{fault}, and was left out" for fault in faults]
    for source in sources:
        source.notes = media.notes
    return sources


def _first_frames(media: Media, track: Track) -> list[Any]:
    """Key frames are quick to decode. But some streams mark none, and some fade in from black."""
    if not track.is_picture:
        return _decoded(media, track, only_keys=False, count=1)
    keys = _decoded(media, track, only_keys=True, count=_SAMPLES)
    if keys and np.ptp(stored_luma(keys[-1])[0]) > _BLANK_LEVELS:
        return keys
    return _decoded(media, track, only_keys=False, count=_SAMPLES, every=round(track.rate) or 1)


def _decoded(media: Media, track: Track, only_keys: bool, count: int, every: int = 1) -> list[Any]:
    import av

    with media.open() as file:
        stream = file.streams[track.index]
        decoder = Decoder(stream, None, track.rate)
        packets = islice(takewhile(lambda p: p.size, packets_of(file, stream)), _SAMPLED_PACKETS)
        if only_keys:
            stream.codec_context.skip_frame, stream.codec_context.thread_count = "NONKEY", 1
            packets = islice((packet for packet in packets if packet.is_keyframe), count)
        frames = (frame for _, frame in decoder.frames(chain(packets, [av.Packet()])))
        return list(islice(frames, 0, count * every, every))
