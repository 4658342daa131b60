"""Sound from a file or an array, streamed at the rate that the caller asks for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skyfuse.read import limits, pcm
from skyfuse.read.blocks import Block, in_turn
from skyfuse.read.decoding import Frames
from skyfuse.vocabulary import RateOrigin, RecordingError, Sensor

# Far above any sound, even 32-bit integers saved as floats: larger values are damage.
_MAX_VALUE = 1e12
_BLOCK_SAMPLES = 2**16
_JITTER_S = 0.1
"""Samples are counted until their stamps are further than this from the count."""


class Run(NamedTuple):
    """A stretch of sound without a gap or a change of format."""

    start_s: float
    rate: float


Pieces = Iterator[tuple[Run, np.ndarray]]


class Sound(ABC):
    sensor: Sensor = "audio"
    rate: float
    rate_origin: RateOrigin | None = None
    duration_s: float | None
    notes: Sequence[str] = ()

    def timed(self, rate: int) -> Iterator[Block]:
        """Finite float32 [samples, channels] at `rate`. Full scale is 1; nothing is clipped."""
        for run, pieces in groupby(self._pieces(), lambda piece: piece[0]):
            blocks: Iterator[np.ndarray] = (_to_float(samples) for _, samples in pieces)
            if rate != run.rate:
                blocks = _resample(blocks, run.rate, rate)
            yield from in_turn(blocks, rate, run.start_s)

    def blocks(self, rate: int) -> Iterator[np.ndarray]:
        """The same, with any gaps closed."""
        return (block.samples for block in self.timed(rate))

    @abstractmethod
    def _pieces(self) -> Pieces:
        """Blocks [samples, channels] at the sound's own rate, of any number type."""


class PcmSound(Sound):
    def __init__(self, path: Path, layout: pcm.Layout, size: int) -> None:
        self._path, self._layout, self._size = path, layout, size
        self.rate = layout.rate
        self.duration_s = size / layout.bytes_per_s
        limits.check_duration(self.duration_s)

    def _pieces(self) -> Pieces:
        try:
            with self._path.open("rb") as file:
                file.seek(self._layout.start)
                for samples in pcm.samples(file.read, self._layout, self._size):
                    yield Run(0, self.rate), samples
        except OSError as error:
            raise RecordingError(f"cannot be read: {error.strerror}") from error


class DecodedSound(Sound):
    """A compressed sound, or the sound track of a video."""

    def __init__(
        self,
        frames: Callable[[], Frames],
        rate: float,
        duration_s: float | None,
        block_s: float = 1.5,
    ) -> None:
        self._frames, self.rate, self.duration_s, self._block_s = frames, rate, duration_s, block_s

    def _pieces(self) -> Pieces:
        from av import AudioFifo

        # Frames are short, and are gathered before they reach NumPy.
        run, form, now_s, held = Run(0, self.rate), None, 0.0, AudioFifo()
        for time_s, frame in self._frames():
            own = frame.sample_rate, frame.layout.nb_channels, frame.format.name
            if (slipped := abs(time_s - now_s) > _JITTER_S) or own != form:
                if held.samples:
                    yield run, _samples_of(held.read())
                limits.check_sound(*own[:2])
                now_s = time_s if slipped else now_s
                run, form, held = Run(now_s, own[0]), own, AudioFifo()
            frame.pts = None
            held.write(frame)
            now_s += frame.samples / run.rate
            if held.samples >= self._block_s * run.rate:
                yield run, _samples_of(held.read())
        if held.samples:
            yield run, _samples_of(held.read())


def _samples_of(frame: Any) -> np.ndarray:
    array = frame.to_ndarray()
    return array.T if frame.format.is_planar else array.reshape(frame.samples, -1)


class Ensemble(Sound):
    """Several tracks of one file as the channels of one sound, with any gaps closed."""

    def __init__(self, sounds: Sequence[Sound]) -> None:
        self._sounds, self.rate = sounds, max(sound.rate for sound in sounds)
        self.duration_s, self.notes = sounds[0].duration_s, sounds[0].notes

    def _pieces(self) -> Pieces:
        streams = [sound.blocks(round(self.rate)) for sound in self._sounds]
        held = [next(stream, np.zeros((0, 1), np.float32)) for stream in streams]
        while count := min((len(each) for each in held if len(each)), default=0):
            # A track that has ended goes on in silence.
            parts = [np.resize(each[:count], (count, each.shape[1])) for each in held]
            yield Run(0, self.rate), np.hstack(parts)
            rests = zip(streams, (each[count:] for each in held), strict=True)
            held = [rest if len(rest) else next(stream, rest) for stream, rest in rests]


class ArraySound(Sound):
    def __init__(self, array: np.ndarray, rate: float) -> None:
        if array.ndim not in (1, 2) or array.dtype.kind == "c":
            raise RecordingError("sound must be real numbers, [samples] or [samples, channels]")
        self._array = array[:, None] if array.ndim == 1 else array
        if 0 < len(array) < self._array.shape[1]:
            raise RecordingError("sound must be [samples, channels]: transpose the array")
        limits.check_sound(rate, self._array.shape[1])
        self.rate = rate
        self.duration_s = len(array) / rate
        limits.check_duration(self.duration_s)

    def _pieces(self) -> Pieces:
        for start in range(0, len(self._array), _BLOCK_SAMPLES):
            block = self._array[start : start + _BLOCK_SAMPLES]
            # No recorder has 64 bits: these are Python's integers, taken as 16-bit samples.
            yield Run(0, self.rate), block / 2**15 if block.dtype == np.int64 else block


def _to_float(block: np.ndarray) -> np.ndarray:
    if block.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            values = block.astype(np.float32, order="C")
        if not (values.min(initial=0) > -_MAX_VALUE and values.max(initial=0) < _MAX_VALUE):
            values[~(np.abs(values) < _MAX_VALUE)] = 0
        return values
    values = block.astype(np.float32, order="C")
    values *= 2.0 ** (1 - 8 * block.itemsize)
    return values - 1 if block.dtype.kind == "u" else values


def _resample(blocks: Iterator[np.ndarray], rate: float, new_rate: int) -> Iterator[np.ndarray]:
    import soxr

    stream = None
    for block in blocks:
        # "MQ" keeps aliases below 16-bit noise, in 60% of the default's time.
        stream = stream or soxr.ResampleStream(rate, new_rate, block.shape[1], quality="MQ")
        yield stream.resample_chunk(block)
    if stream:
        yield stream.resample_chunk(block[:0], last=True)
