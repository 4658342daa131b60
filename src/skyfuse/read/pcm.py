"""Reads WAV, Wave64 and AIFF: faster than a decoder, and right when their lengths are wrong."""

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from skyfuse.read import limits
from skyfuse.read.cutoff import cut_off, falls_short, is_placeholder
from skyfuse.vocabulary import RecordingError

Read = Callable[[int], bytes]

_WAV_KINDS = {1: "i", 3: "f"}
_WAV_EXTENSIBLE = 0xFFFE
_AIFF_KINDS = {b"NONE": ">i", b"twos": ">i", b"sowt": "<i", b"fl32": ">f", b"fl64": ">f"}
_WIDTHS = {"i": (1, 2, 3, 4), "f": (4, 8)}
_MAX_HEADER_BYTES = 2**26
_BLOCK_VALUES = 2**17


class Container(NamedTuple):
    chunk: struct.Struct
    """What starts a chunk: its name and its length."""
    counted_bytes: int
    """How much of that start the length includes."""
    align_bytes: int
    form_bytes: int
    """What lies between the start of the file's own chunk and the first chunk inside it."""


WAV = Container(struct.Struct("<4sI"), 0, 2, 4)
_RIFX = Container(struct.Struct(">4sI"), 0, 2, 4)
_W64 = Container(struct.Struct("<4s12xQ"), 24, 8, 16)
_AIFF = Container(struct.Struct(">4sI"), 0, 2, 4)


@dataclass(frozen=True)
class Layout:
    rate: int
    channels: int
    step_bytes: int
    """One sample of every channel, or one block of a compressed encoding."""
    bytes_per_s: int
    dtype: str | None
    """None for a compressed encoding."""
    start: int
    stated_bytes: int
    stated_file_bytes: int


def container_of(start: bytes) -> Container | None:
    if start[:4] in (b"RIFF", b"RF64", b"BW64") and start[8:12] == b"WAVE":
        return WAV
    if start[:4] == b"RIFX" and start[8:12] == b"WAVE":
        return _RIFX
    if start[:4] == b"riff" and start[24:28] == b"wave":
        return _W64
    if start[:4] == b"FORM" and start[8:11] == b"AIF" and b"COMM" in start.split(b"SSND")[0]:
        return _AIFF
    return None


def read_layout(read: Read, container: Container) -> Layout:
    """Read up to the first sample."""

    def next_chunk() -> tuple[bytes, int]:
        name, size = container.chunk.unpack(read(container.chunk.size))
        return name, max(size - container.counted_bytes, 0)

    chunks = {}
    try:
        file_bytes = container.chunk.size + next_chunk()[1]
        position = container.chunk.size + len(read(container.form_bytes))
        while True:
            name, size = next_chunk()
            position += container.chunk.size
            if name in (b"data", b"SSND"):
                break
            if position + size > _MAX_HEADER_BYTES:
                raise ValueError
            chunks[name] = read(size + -size % container.align_bytes)
            position += len(chunks[name])
        if b"ds64" in chunks:
            file_bytes, size = struct.unpack_from("<QQ", chunks[b"ds64"])
        if container is _AIFF:
            rate, channels, step, bytes_per_s, kind = _aiff_format(chunks[b"COMM"])
            gap = 8 + len(read(struct.unpack(">I4x", read(8))[0] % _MAX_HEADER_BYTES))
            position, size = position + gap, max(size - gap, 0)
        else:
            order = container.chunk.format[0]
            rate, channels, step, bytes_per_s, kind = _wav_format(chunks[b"fmt "], order)
    except (struct.error, KeyError, ValueError, OverflowError) as error:
        raise RecordingError("damaged or cut off: no sound follows its header") from error
    limits.check_sound(rate, channels)
    dtype, width = None, step / channels
    if kind and width in _WIDTHS[kind[1]]:
        dtype, bytes_per_s = f"{kind}{4 if width == 3 else int(width)}", rate * step
    dtype = "u1" if container is not _AIFF and dtype in ("<i1", ">i1") else dtype
    return Layout(rate, channels, step, bytes_per_s or 1, dtype, position, size, file_bytes)


def _wav_format(chunk: bytes, order: str) -> tuple[int, int, int, int, str | None]:
    tag, channels, rate, bytes_per_s, step = struct.unpack_from(f"{order}HHIIH", chunk)
    if tag == _WAV_EXTENSIBLE:
        # Big-endian writers disagree on which half of these four bytes holds it.
        tag = max(struct.unpack_from(f"{order}HH", chunk, 24))
    kind = order + _WAV_KINDS[tag] if tag in _WAV_KINDS else None
    return rate, channels, step, bytes_per_s, kind


def _aiff_format(chunk: bytes) -> tuple[int, int, int, int, str | None]:
    # The rate is an 80-bit float.
    channels, bits, exponent, mantissa = struct.unpack_from(">H4xHHQ", chunk)
    rate, step = round(math.ldexp(mantissa, exponent - 16446)), channels * math.ceil(bits / 8)
    return rate, channels, step, rate * step, _AIFF_KINDS.get(chunk[18:22] or b"NONE")


def measure(path: Path, container: Container) -> tuple[Layout, int]:
    """The layout, and how many bytes of sound are really there."""
    with path.open("rb") as file:
        layout = read_layout(file.read, container)
        size = file.seek(0, 2)
        there, stated = size - layout.start, layout.stated_bytes
        if stated <= there:
            return layout, stated if _tags_follow(file, layout.start + stated, container) else there
    if is_placeholder(stated) or layout.stated_file_bytes == size or not falls_short(there, stated):
        return layout, there
    raise cut_off(
        f"only {there / layout.bytes_per_s:.1f} s of {stated / layout.bytes_per_s:.1f} s are there"
    )


def _tags_follow(file: BinaryIO, position: int, container: Container) -> bool:
    """Whether what follows the stated end is a chunk or a tag, and so not more sound."""
    left = file.seek(0, 2) - position
    file.seek(position)
    head = file.read(container.chunk.size + container.align_bytes)
    if len(head) == left or head.startswith((b"ID3", b"TAG", b"APETAGEX")):
        return True
    # Some programs leave out the padding before a chunk.
    chunks = (
        container.chunk.unpack_from(head, at) for at in (0, -position % container.align_bytes)
    )
    return any(
        name.rstrip().replace(b"_", b"x").isalnum() and size <= left for name, size in chunks
    )


def samples(read: Read, layout: Layout, size: float) -> Iterator[np.ndarray]:
    """Blocks [samples, channels] in the file's own number type, from at most `size` bytes."""
    block_bytes = _BLOCK_VALUES // layout.channels * layout.step_bytes
    while data := read(int(min(block_bytes, size))):
        size -= len(data)
        count = len(data) // layout.step_bytes * layout.channels
        if layout.step_bytes == 3 * layout.channels:
            # Each 24-bit sample is read with a neighbouring byte, which is then masked away.
            data = b"\0" + data if layout.dtype == "<i4" else data + b"\0"
            values = np.ndarray(count, layout.dtype, data, strides=3) & ~0xFF
        else:
            values = np.frombuffer(data, layout.dtype, count)
        yield values.reshape(-1, layout.channels)
