"""Finds the recordings in a folder, and says why anything else is passed over."""

import os
import re
from pathlib import Path

from skyfuse.read.arrays import array_loader
from skyfuse.read.recording import first_bytes
from skyfuse.read.trace import is_slow_log, is_trace
from skyfuse.vocabulary import RecordingError

_EXTENSIONS = re.compile(
    r"\.(3g[p2]|asf|avi|dav|dv|flv|h?26[45]|hevc|m2?ts|m4v|mkv|mov|mp4|mpe?g|mxf|nut|ogv|ts|vob"
    r"|webm|wmv|y4m|aac|e?ac3|aif[fc]?|amr|ape|au|bwf|caf|flac|m4a|mka|mp[23]|og[ag]|opus|rf64|w64"
    r"|wave?|wma|wv|mat|np[yz]|pkl|pickle)",
    re.I,
)
_MEDIA_START = re.compile(
    rb"(RIFF|RF64)....(WAVE|AVI )|....ftyp(?!avif|hei|mif1|crx)|fLaC|OggS|\x1aE\xdf\xa3|ID3[\2-\4]",
    re.S,
)
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


def find_recordings(folder: Path) -> tuple[list[Path], list[tuple[Path, str]]]:
    """The recordings at any depth, and what was skipped with the reason, both sorted.

    A broken file that is named like a recording counts as one, so that it gets reported.
    """
    recordings: list[Path] = []
    skipped: list[tuple[Path, str]] = []
    visited = set()

    def unreadable(error: OSError) -> None:
        skipped.append((Path(error.filename), f"cannot be read: {error.strerror}"))

    for name, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        parent = Path(name)
        visited.add(parent.resolve())
        # Links last, so that a recording is found under its own path where it has two.
        folders.sort(key=lambda child: ((parent / child).is_symlink(), child))
        for child in [parent / child for child in folders]:
            if child.name.startswith(".") or child.name in _SYSTEM_FOLDERS:
                skipped.append((child, "a hidden or system folder"))
            elif child.resolve() in visited:
                skipped.append((child, "a link to a folder that is already included"))
            else:
                visited.add(child.resolve())
                continue
            folders.remove(child.name)
        for path in (parent / file for file in files):
            if reason := _litter(path):
                skipped.append((path, reason))
            else:
                recordings.append(path)
    return sorted(recordings), sorted(skipped)


def _litter(path: Path) -> str | None:
    if path.name.startswith((".", "~$")):
        return "a hidden file"
    if path.name.lower().endswith("_labels.mat"):
        return "annotation boxes"
    if _EXTENSIONS.fullmatch(path.suffix):
        return None
    try:
        start = first_bytes(path)
    except (OSError, RecordingError):
        return "not a readable file"
    if _MEDIA_START.match(start) or array_loader(start):
        return None
    if is_trace(start):
        return "a log, far too slow for radar" if is_slow_log(start) else None
    return "not sound, video or radar data"
