"""Opens a file or an array as the sensors' sources that it holds."""

import math
import stat
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from skyfuse.read import pcm
from skyfuse.read.arrays import array_loader, load_array
from skyfuse.read.media import Media, probe
from skyfuse.read.radar import Radar, Stored, to_radar
from skyfuse.read.sound import ArraySound, DecodedSound, PcmSound, Sound
from skyfuse.read.trace import is_trace, read_trace
from skyfuse.read.video import ArrayVideo, DecodedVideo, Video
from skyfuse.vocabulary import CAMERAS, SENSORS, RecordingError, Sensor

Source = Video | Sound | Radar

_START_BYTES = 4096


def open_recording(
    path: Path, sensor: Sensor | None = None, rate: float | None = None
) -> list[Source]:
    """What the file holds, known by its content: a video's sound track follows its picture.

    `sensor` names the camera, or picks the sound alone. `rate` is that of a radar file. Faults that
    show only while a source is streamed raise RecordingError then.
    """
    try:
        sources = _open(Path(path).absolute(), sensor, rate)
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror}") from error
    if sensor is None or sources[0].sensor == sensor:
        return sources
    if sources[-1].sensor == sensor:
        return sources[-1:]
    held = "video without sound" if sensor == "audio" else "video"
    held = held if sources[0].sensor in CAMERAS else sources[0].sensor
    raise RecordingError(f"it holds {held}, so it cannot be read as {sensor}")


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
    if loader := array_loader(start):
        return [to_radar(load_array(path, loader), rate)]
    if container := pcm.container_of(start):
        layout, size = pcm.measure(path, container)
        if layout.dtype:
            return [PcmSound(path, layout, size)]
        if container is pcm.WAV:
            options = ("-ignore_length", str(int(size != layout.stated_bytes)))
            media = Media(
                path, "wav", size / layout.bytes_per_s, False, False, layout.rate, options
            )
            return [DecodedSound(media)]
    if is_trace(start):
        return [to_radar(read_trace(path), rate)]
    media, pictures = probe(path)
    sources: list[Source] = []
    if pictures:
        sources.append(DecodedVideo(media, pictures, sensor if sensor in CAMERAS else None))
    if media.sound_rate:
        sources.append(DecodedSound(media))
    return sources


def from_array(array: ArrayLike, rate: float, sensor: Sensor) -> Source:
    """A source from samples, frames or radar time steps, `rate` of them a second."""
    if sensor not in SENSORS:
        raise RecordingError(f"the sensor must be one of {', '.join(SENSORS)}, not {sensor!r}")
    if not 0 < rate < math.inf:
        raise RecordingError(f"the rate must be a positive number, not {rate}")
    values = np.asarray(array)
    if values.dtype.kind not in "iufc":
        raise RecordingError(f"the array holds {values.dtype}, not numbers")
    if sensor == "audio":
        return ArraySound(values, rate)
    if sensor == "radar":
        return to_radar(Stored(values, {}), rate)
    return ArrayVideo(values, rate, sensor)
