"""Writes H.264 and AAC in MP4, which browsers and phones play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from skyfuse.read import Block

SOUND_RATE = 48_000
_LAYOUTS = ("mono", "stereo", "3.0", "4.0", "5.0", "6.0", "7.0", "octagonal")
"""For 1 to 8 channels. None has a subwoofer's channel, of which AAC would keep only the bass."""
_BT_601 = 6
"""FFmpeg's number for the matrix by which it turns RGB into YUV."""


def open_film(path: Path) -> OutputContainer:
    return av.open(f"file:{path}", "w", "mp4", {"movflags": "+faststart"})


def picture_track(file: OutputContainer, fps: float, size: tuple[int, int], threads: int) -> Any:
    rate = Fraction(fps).limit_denominator(1001)
    track = file.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
    (track.width, track.height), track.pix_fmt = size, "yuv420p"
    track.codec_context.colorspace, track.thread_count = _BT_601, threads
    return track


def write_pictures(track: Any, pictures: Iterable[Block]) -> None:
    """Each block is one RGB picture."""
    rate = track.codec_context.framerate
    for time_s, (picture,), *_ in pictures:
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts, frame.time_base = round(time_s * rate), 1 / rate
        track.container.mux(track.encode(frame))
    track.container.mux(track.encode())


def sound_track(file: OutputContainer, channels: int) -> Any:
    layout = _LAYOUTS[min(channels, len(_LAYOUTS)) - 1]
    return file.add_stream("aac", SOUND_RATE, {"aac_coder": "fast"}, layout=layout)


def write_sound(track: Any, blocks: Iterable[Block]) -> None:
    """At `SOUND_RATE`. Silence fills the gaps, and of too many channels the loudest are kept."""
    count, kept, layout = 0, None, track.codec_context.layout
    for time_s, samples, *_ in blocks:
        if kept is None or kept.max() >= samples.shape[1]:
            loudest = np.argsort(-samples.std(axis=0))[: layout.nb_channels]
            kept = np.resize(np.sort(loudest), layout.nb_channels)
        late = round(time_s * SOUND_RATE) - count
        samples = np.pad(samples[max(-late, 0) :, kept], [(max(late, 0), 0), (0, 0)])
        if len(samples):
            frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1).reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts = SOUND_RATE, count
            frame.time_base = Fraction(1, SOUND_RATE)
            track.container.mux(track.encode(frame))
            count += len(samples)
    track.container.mux(track.encode())
