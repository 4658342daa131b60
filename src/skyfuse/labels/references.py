"""Ties the names that a label file gives its recordings to the files that bear them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import TypeVar
from urllib.parse import unquote

Parsed = TypeVar("Parsed")
_UPLOAD_MARK = re.compile(r"^[0-9a-f]{8}-")
"""Label Studio puts this before the name of an uploaded file."""


def parts_of(reference: str) -> tuple[str, ...]:
    """Of a path or an address, such as `/data/local-files/?d=roof/pass%201.mp4`."""
    local = re.search(r"[?&]d=([^&]*)", reference)
    return PureWindowsPath(unquote(local[1] if local else reference.partition("?")[0])).parts


def referred_to(reference: str, recordings: Sequence[Path]) -> list[Path]:
    """Those with its name or its stem. Of several, the best by its folders and then by name."""
    *folders, name = map(_plain, parts_of(reference) or [""])

    def fit(recording: Path) -> tuple[int, int]:
        own, spellings = _plain(recording.name), (name, _UPLOAD_MARK.sub("", name))
        stem = own.rpartition(".")[0]
        ways = [each == own for each in spellings]
        ways += [stem in (each, each.rpartition(".")[0]) for each in spellings]
        if not (stem and any(ways)):
            return 0, 0
        pairs = zip(folders[::-1], recording.parent.parts[::-1], strict=False)
        shared = [*(folder == _plain(other) for folder, other in pairs), False].index(False)
        return shared, len(ways) - ways.index(True)

    fits = {each: fit(each) for each in recordings}
    best = max(fits.values(), default=(0, 0))
    return [each for each in recordings if fits[each] == best > (0, 0)]


def parsed_once(parse: Callable[[Path], Parsed]) -> Callable[[Path], Parsed]:
    """A project's export is asked for each of its recordings in turn."""
    cached = lru_cache(2)(lambda path, *_: parse(path))
    return lambda path: cached(path, path.stat().st_ctime_ns, path.stat().st_size)


@lru_cache(2**16)
def _plain(name: str) -> str:
    """As a web server stores an upload: with _ for a space, and without punctuation."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFC", name).casefold().replace(" ", "_"))
