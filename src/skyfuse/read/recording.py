"""Opens a file or an array as the sensors' sources that it holds."""

import stat
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from skyfuse.read import limits, pcm
from skyfuse.read.arrays import array_loader, load_array
from skyfuse.read.media import Media, holds_many_jpegs
from skyfuse.read.radar import Radar, Stored, to_radar
from skyfuse.read.sound import ArraySound, Ensemble, PcmSound, Sound
from skyfuse.read.still import STILL, Still
from skyfuse.read.trace import is_trace, read_trace
from skyfuse.read.tracks import open_tracks
from skyfuse.read.video import ArrayVideo, Video
from skyfuse.vocabulary import CAMERAS, SENSORS, RecordingError, Sensor

Source = Video | Sound | Radar

_START_BYTES = 4096


def open_recording(
    path: Path, sensor: Sensor | None = None, rate: float | None = None
) -> list[Source]:
    """What the file holds, known by its content: each picture track, then each sound track.

    `sensor` names the camera, picks the sound alone, or vouches for radar. `rate` is that of a
    radar file or a bare video stream. Faults that show only while a source is streamed raise
    RecordingError then, or join its `notes`.
    """
    try:
        sources = _open(Path(path).absolute(), sensor, rate)
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror}") from error
    except MemoryError as error:
        raise RecordingError("too large for the memory that is free") from error
    if sensor is None or sources[0].sensor == sensor:
        return sources
    if sounds := [source for source in sources if source.sensor == sensor]:
        return sounds
    held = "video without sound" if sensor == "audio" else "video"
    held = "a still picture" if isinstance(sources[0], Still) else held
    held = held if sources[0].sensor in CAMERAS else sources[0].sensor
    raise RecordingError(f"it holds {held}, so it cannot be read as {sensor}")


def open_as_one(path: Path, sensor: Sensor | None = None) -> Source:
    """For training: the first picture track, or else all the sound tracks as one sound."""
    first, *others = open_recording(path, sensor)
    if isinstance(first, Sound) and others:
        return Ensemble([first, *(each for each in others if isinstance(each, Sound))])
    if isinstance(first, Video) and any(isinstance(each, Video) for each in others):
        first.notes.append("only its first picture track is learnt from")
    return first


def first_bytes(path: Path) -> bytes:
    # Opening a pipe or a device could wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise RecordingError("not an ordinary file")
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _open(path: Path, sensor: Sensor | None, rate: float | None) -> list[Source]:
    start = first_bytes(path)
    if not start:
        raise RecordingError("the file is empty")
    if is_trace(start):
        return [to_radar(read_trace(path), rate, doubted=sensor != "radar")]
    if loader := array_loader(start):
        return [to_radar(load_array(path, loader), rate, doubted=sensor != "radar")]
    media = Media.of(path)
    if STILL.match(start) and not holds_many_jpegs(media):
        return [Still(path, sensor if sensor in CAMERAS else None)]
    if container := pcm.container_of(start):
        layout, size = pcm.measure(path, container)
        if layout.dtype:
            return [PcmSound(path, layout, size)]
        if start.startswith(b"RIFX"):
            raise RecordingError("a big-endian WAV is read only if it is not compressed")
        if container is pcm.WAV:
            media.options = {"ignore_length": str(int(size != layout.stated_bytes))}
            media.duration_s = size / layout.bytes_per_s
    return [*open_tracks(media, sensor if sensor in CAMERAS else None, rate)]


def from_array(array: ArrayLike, rate: float, sensor: Sensor) -> Source:
    """A source from samples, frames or radar time steps, `rate` of them a second."""
    if sensor not in SENSORS:
        raise RecordingError(f"the sensor must be one of {', '.join(SENSORS)}, not {sensor!r}")
    limits.check_rate(rate)
    values = np.asarray(array)
    if values.dtype.kind not in "iufc":
        raise RecordingError(f"the array holds {values.dtype}, not numbers")
    if sensor == "audio":
        return ArraySound(values, rate)
    if sensor == "radar":
        return to_radar(Stored(values, {}), rate, doubted=False)
    return ArrayVideo(values, rate, sensor)
