"""Finds files that end before their container says they should, without decoding them."""

import re
import struct
from pathlib import Path
from typing import BinaryIO

from skyfuse.vocabulary import RecordingError

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_OGG_PAGE_BYTES = 65307
_TS_PACKET_BYTES = (188, 192, 204)
_SLACK_BYTES, _SLACK_SHARE = 4096, 0.01


def cut_off(detail: str) -> RecordingError:
    return RecordingError(f"cut off part-way: {detail}")


def is_placeholder(size: int) -> bool:
    """Whether a length is what programs write while they do not know the true one."""
    return size == 0 or any(abs(size - 2**bits) <= 2**16 for bits in (30, 31, 32, 63, 64))


def falls_short(size: int, promised: int) -> bool:
    """Some programs count a header twice, or leave out a last padding byte."""
    return promised > size + 1 + min(_SLACK_BYTES, _SLACK_SHARE * size)


def check_whole(path: Path, container: str) -> None:
    size = path.stat().st_size
    stated_size = {"mov": _mov_size, "avi": _avi_size, "asf": _asf_size, "caf": _caf_size}
    stated_size |= {"matroska": _matroska_size, "mp3": _mp3_size}
    with path.open("rb") as file:
        if container in stated_size:
            if falls_short(size, promised := stated_size[container](file)):
                raise cut_off(f"only {100 * size // promised}% of its bytes are there")
        elif container == "ogg" and not _ends_on_page(file, size):
            raise cut_off(f"it ends in the middle of a page, after {size} bytes")


def ends_in_zeros(path: Path) -> bool:
    """As a download does for which room was made beforehand."""
    return not any(_tail(path, 512))


def ends_on_packet(path: Path) -> bool:
    """Of MPEG-TS. Each packet starts with a G; those of 192 bytes have a time stamp before it."""
    tail = _tail(path, 4 * max(_TS_PACKET_BYTES))[::-1]
    return any(
        set(tail[packet - 1 - 4 * (packet == 192) :: packet]) == {ord("G")}
        for packet in _TS_PACKET_BYTES
    )


def _tail(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - count))
        return file.read()


def _fields(file: BinaryIO, position: int, layout: str) -> tuple:
    """Zeros past the end of the file."""
    length = struct.calcsize(layout)
    file.seek(min(position, file.seek(0, 2)))
    return struct.unpack(layout, file.read(length).ljust(length, b"\0"))


def _mov_size(file: BinaryIO) -> int:
    end = needed = 0
    while True:
        length, name, long_length = _fields(file, end, ">I4sQ")
        length = long_length if length == 1 else length
        if length < 8 or not name.isalnum():
            return needed
        end += length
        # Cameras append data of their own, which may look like a box of any length.
        needed = end if name in (b"mdat", b"moov", b"moof") else needed


def _avi_size(file: BinaryIO) -> int:
    end = 0
    while True:
        name, length = _fields(file, end, "<4sI")
        if name != b"RIFF" or length in (0, 2**32 - 1):
            return end
        end += 8 + length + length % 2


def _asf_size(file: BinaryIO) -> int:
    at = file.read(2**20).find(_ASF_FILE_PROPERTIES)
    return _fields(file, at + 40, "<Q")[0] if at >= 0 else 0


def _caf_size(file: BinaryIO) -> int:
    end = 8
    while (length := _fields(file, end, ">4xq")[0]) > 0:
        end += 12 + length
    return end


def _matroska_size(file: BinaryIO) -> int:
    """The segment's end. An element of unknown length, as in a live file, is looked into."""
    end = 0
    while True:
        (head,) = _fields(file, end, "12s")
        name_bytes = 9 - head[0].bit_length()
        if name_bytes > 4 or (length_bytes := 9 - head[name_bytes].bit_length()) > 8:
            return end
        unknown = 2 ** (7 * length_bytes) - 1
        length = int.from_bytes(head[name_bytes : name_bytes + length_bytes]) & unknown
        end += name_bytes + length_bytes + length * (length != unknown)
        if head.startswith(b"\x18\x53\x80\x67") and 0 < length < unknown:
            return end


def _mp3_size(file: BinaryIO) -> int:
    """From the first frame's index, if it has one that counts frames and bytes."""
    tag, *digits = _fields(file, 0, ">3s3x4B")
    start = 10 + sum(d << 7 * n for n, d in enumerate(digits[::-1])) if tag == b"ID3" else 0
    (frame,) = _fields(file, start, "80s")
    index = re.search(rb"(?:Xing|Info)\0\0\0[\3\7\13\17]....(....)", frame, re.S)
    return int.from_bytes(index[1]) if index else 0


def _ends_on_page(file: BinaryIO, size: int) -> bool:
    file.seek(max(0, size - 2 * _OGG_PAGE_BYTES))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    return 27 + page[26] + sum(page[27 : 27 + page[26]]) <= len(page)
