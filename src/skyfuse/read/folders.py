"""Finds the recordings in a folder, and says why anything else is passed over."""

import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from skyfuse.read.arrays import array_loader
from skyfuse.read.media import IMAGE, JPEG, OTHER_PICTURE
from skyfuse.read.recording import first_bytes
from skyfuse.read.snapshots import snapshots_among
from skyfuse.read.trace import is_clock, is_log, is_trace
from skyfuse.vocabulary import RecordingError

_EXTENSIONS = re.compile(
    r"\.(3g[p2]|asf|avi|dav|dv|flv|h?26[45]|hevc|m2?ts|m4v|mkv|mov|mp4|mpe?g|mxf|nut|ogv|ts|vob"
    r"|mjpe?g|webm|wmv|y4m|aac|e?ac3|aif[fc]?|amr|ape|au|bwf|caf|flac|m4a|mka|mp[23]|og[ag]|opus"
    r"|rf64|w64|wave?|wma|wv|mat|np[yz]|pkl|pickle)",
    re.I,
)
_MEDIA_START = re.compile(
    rb"(RIF[FX]|RF64)....(WAVE|AVI )|....ftyp(?!avif|hei|mif1|crx)|fLaC|OggS|\x1aE\xdf\xa3"
    rb"|ID3[\2-\4]|(G.{187}){3}|\0\0\0\1[\x67\x27\x40]|DHAV",
    re.S,
)
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")
_STILLS = re.compile(r"\.(jpe?g?|jfif|mpo|png|webp)", re.I)
_PHOTOS = re.compile(r"\.(thm|thumb|bmp|hei[cf]|avif)", re.I)
_DOCUMENTS = re.compile(r"\.(db|pdf|docx?|xlsx?|pptx?|od[tsp]|lnk|ico|onnx)", re.I)
_LONGEST_NOTE_BYTES = 2**20
# DJI's and GoPro's small copies. GoPro names those of GX010001.MP4 GL010001.LRV.
_TWINS = re.compile(r"\.lr[fv]", re.I)
_TWIN_PREFIX = re.compile(r"^(g[hlx](?=\d{6}$)|(vid|lrv)_(?=\d{8}_))")


class Skipped(NamedTuple):
    path: Path
    reason: str
    concern: Literal["", "format", "closed"] = ""
    """Empty for litter. Otherwise it may be a recording, or may hold some."""


def find_recordings(
    folder: Path, without: Path | None = None, stills: bool = True
) -> tuple[list[Path], list[Skipped]]:
    """The recordings at any depth, and what was skipped with the reason, both sorted.

    A broken file that is named like a recording counts as one, so that it gets reported. Nothing
    in the folder `without` is opened. `stills` count, unless they show a recording beside them.
    """
    recordings: list[Path] = []
    skipped: list[Skipped] = []
    visited = set()

    def unreadable(error: OSError) -> None:
        skipped.append(Skipped(Path(error.filename), f"cannot be read: {error.strerror}", "closed"))

    for name, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        parent = Path(name)
        visited.add(parent.resolve())
        # Links last, so that a recording is found under its own path where it has two.
        folders.sort(key=lambda child: ((parent / child).is_symlink(), child))
        for child in [parent / child for child in folders]:
            if child.name.startswith(".") or child.name in _SYSTEM_FOLDERS:
                skipped.append(Skipped(child, "a hidden or system folder"))
            elif child.resolve() == without:
                skipped.append(Skipped(child, "left out"))
            elif child.resolve() in visited:
                skipped.append(Skipped(child, "a link to a folder that is already included"))
            else:
                visited.add(child.resolve())
                continue
            folders.remove(child.name)
        passed_over = [each for file in files if (each := why_skipped(parent / file))]
        found = sorted({parent / file for file in files} - {each.path for each in passed_over})
        originals = {_take(path) for path in found if _is_original(path)}
        for path in found:
            if _TWINS.fullmatch(path.suffix) and _take(path) in originals:
                skipped.append(Skipped(path, "a small copy of the video beside it"))
            else:
                recordings.append(path)
        skipped += passed_over
    pictures = {path for path in recordings if is_still(path)}
    recordings = [path for path in recordings if path not in pictures]
    left = snapshots_among(pictures, [*filter(_is_media, recordings)]) if stills else pictures
    skipped += [
        Skipped(path, "a snapshot of a recording" if stills else "a still") for path in left
    ]
    return sorted([*recordings, *pictures - left]), sorted(skipped)


def is_still(path: Path) -> bool:
    """By its name alone, so that a damaged one is reported."""
    return bool(_STILLS.fullmatch(path.suffix))


def _is_media(path: Path) -> bool:
    """A YOLO file may look like a radar trace."""
    return path.suffix.lower() not in (".txt", ".csv")


def _is_original(path: Path) -> bool:
    return path.suffix.lower() in (".mp4", ".mov", ".360", ".insv", ".osv")


def _take(path: Path) -> str:
    return _TWIN_PREFIX.sub("", path.stem.lower())


def why_skipped(path: Path) -> Skipped | None:
    if path.name.startswith((".", "~$")):
        return Skipped(path, "a hidden file")
    if path.name.lower().endswith("_labels.mat"):
        return Skipped(path, "annotation boxes")
    if _EXTENSIONS.fullmatch(path.suffix) or is_still(path):
        return None
    try:
        start, size = first_bytes(path), path.stat().st_size
    except (OSError, RecordingError):
        return Skipped(path, "not a readable file", "format")
    if is_trace(start):
        if is_log(start):
            return Skipped(path, "a log, and not radar")
        return Skipped(path, "it counts like a clock", "format") if is_clock(start) else None
    if _MEDIA_START.match(start) or array_loader(start):
        return None
    if _PHOTOS.fullmatch(path.suffix) and (IMAGE.match(start) or start[4:8] == b"ftyp"):
        is_thumbnail = path.suffix.lower() in (".thm", ".thumb")
        return (
            Skipped(path, "a thumbnail") if is_thumbnail else Skipped(path, OTHER_PICTURE, "format")
        )
    if start.startswith(JPEG):
        return None
    is_text = b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    if _DOCUMENTS.fullmatch(path.suffix) or (is_text and size <= _LONGEST_NOTE_BYTES):
        return Skipped(path, "not sound, video or radar data")
    return Skipped(path, "not in a format that skyfuse reads", "format")
