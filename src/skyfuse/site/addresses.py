"""What kind of source an address is, and a name for it that holds no secret."""

import re
from pathlib import Path
from typing import Literal

Kind = Literal["stream", "input", "device", "folder", "file"]
STREAMS = ("rtsp", "rtsps", "http", "https")
_DEVICE = re.compile(r"(mic|camera)(?::(.+))?|(/dev/v(?:ideo|4l/).*)")
_URL = re.compile(r"([a-z][a-z0-9+.-]+)://(?:.*@)?([^/?#]*)", re.I)


def kind_of(address: str) -> Kind:
    """A ValueError says what is wrong, without repeating an address that may hold a password."""
    if address == "-":
        return "input"
    if url := _URL.match(address):
        if url[1].lower() not in STREAMS or not url[2]:
            raise ValueError(f"a stream's address must start with {':// or '.join(STREAMS)}://")
        return "stream"
    path = Path(address)
    if _DEVICE.fullmatch(address) and not (path.is_dir() or path.is_file()):
        return "device"
    if not path.exists():
        shown = "" if re.search("[@=]", address) else f" {address}"
        raise ValueError(f"there is no such file or folder{shown}")
    return "folder" if path.is_dir() else "input" if path.is_fifo() else "file"


def is_path(address: str, folder: Path) -> bool:
    """A folder or a file in `folder` may be called what a device is."""
    if address == "-" or _URL.match(address):
        return False
    return not _DEVICE.fullmatch(address) or (folder / address).exists()


def device_of(address: str) -> tuple[str, str | None]:
    """ "mic" or "camera", and which one."""
    match = _DEVICE.fullmatch(address)
    assert match
    return match[1] or "camera", match[2] or match[3]


def host_and_path(stream: str) -> tuple[str, str]:
    """Without the login. The path has the query."""
    url = _URL.match(stream)
    assert url
    return url[2], stream[url.end() :]


def name_of(address: str) -> str:
    """A stream goes by its host alone: some cameras take their password in the path."""
    if url := _URL.match(address):
        # After an @ in a query, what looks like the host may be a password's end.
        plain = re.match(r"[^/]*//(?:[^/?#]*@)?([\w.\[\]:-]+)(?:[/?#]|$)", address)
        return url[2] if plain and plain[1] == url[2] else "stream"
    return "stdin" if address == "-" else Path(address).absolute().name or address
