"""When a recorder's file began: by its metadata, or its name, or else by when it was written."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import chain
from pathlib import Path

from skyfuse.read.media import Media
from skyfuse.vocabulary import RecordingError

_DATE = r"(?<!\d)(20\d\d)[-_./]?(0[1-9]|1[0-2])[-_./]?([0-3]\d)"
_STAMP = re.compile(
    _DATE + r"(?:\D{0,3}|\D[a-z]+\D)"
    r"(?!20\d\d[-_.]\d\d[-_.]\d\d)"  # Another date is no time.
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?P<fraction>\.\d+)?(?:\d{3}(?!\d))?"
    r"(?P<zone>[ _]?(?:Z(?![a-z])|UTC)|\+\d\d:?\d\d|-\d\d:\d\d(?!:))?",
    re.I,
)
# 2026-12-30/18/cam/11.40.mp4, which is always in UTC.
_FRIGATE = re.compile(r"(?:^|/)(20\d\d)-(\d\d)-(\d\d)/(\d\d)/[^/]+/(\d\d)\.(\d\d)\.mp4$")
# A date, then anything, and a time in the file's own name: Dahua's and BirdNET-Pi's.
_APART = re.compile(rf".*{_DATE}(?!\d).*?(?<!\d)(\d\d)[-.:h](\d\d)[-.:m](\d\d)(?!\d)[^/]*$")
# The hour is a folder, and the name has the rest: 2026-12/30/18/cam/11.40.mp4, 20261230/18/11.mp4.
_HOUR_FOLDER = re.compile(rf".*{_DATE}/(\d\d)/(?:[^/]+/)?(\d\d)(?:[-.](\d\d))?\.\w+$")
_CAMERA_NUMBER = re.compile(r"(?:cam(?:era)?|ch(?:annel)?|rtsp)[-_ ]?\d{1,3}(?!\d)|/\d{3}/", re.I)
_SINCE_1970 = re.compile(r"(?<!\d)(1[5-9]\d{8}|2[0-2]\d{8})(\d{3})?(?!\d)")
# AudioMoth's comment.
_RECORDED_AT = re.compile(r"Recorded at (\S+ \d\d/\d\d/\d{4}) \(UTC([-+]\d+)?(?::(\d\d))?\)")
_UNSET_BEFORE = datetime(2005, 1, 1, tzinfo=UTC).timestamp()
"""A clock that was never set starts in 1904, 1970 or 2000."""


def start_of(path: Path, duration_s: float, zone: tzinfo | None) -> float:
    """In UTC. A time that names no zone is in `zone`, or in this machine's."""
    return _first(chain(_tagged(path), _named(path)), path.stat().st_mtime - duration_s, zone)


def rough_start_of(path: Path, written: float, zone: tzinfo | None) -> float:
    """Without opening the file."""
    return _first(_named(path), written, zone)


def series_of(path: Path) -> str:
    """What the paths of one camera's files share, in a folder that may hold several cameras'."""
    stamp = _STAMP.search(path.name)
    words = re.sub(r"[\W\d_]", "", f"{path.parent}{path.name[: stamp.start() if stamp else 0]}")
    return " ".join([words, *_CAMERA_NUMBER.findall(path.as_posix())])


def _first(moments: Iterable[datetime], written: float, zone: tzinfo | None) -> float:
    for moment in moments:
        # When summer time ends, an hour comes twice. The file's own age tells which is meant.
        both = (moment.replace(tzinfo=moment.tzinfo or zone, fold=n).timestamp() for n in (0, 1))
        if (start := min(both, key=lambda each: abs(each - written))) > _UNSET_BEFORE:
            return start
    return written


def _tagged(path: Path) -> Iterator[datetime]:
    tags: dict[str, str] = {}
    with suppress(RecordingError), Media.of(path).open() as file:
        tags = {name.lower(): value for name, value in file.metadata.items()}
    with suppress(ValueError):
        if match := _RECORDED_AT.search(tags.get("comment", "")):
            hours, minutes = int(match[2] or 0), int(match[3] or 0)
            offset = timedelta(hours=hours, minutes=-minutes if hours < 0 else minutes)
            yield datetime.strptime(match[1], "%H:%M:%S %d/%m/%Y").replace(tzinfo=timezone(offset))
    # Broadcast WAV has the date and the time apart.
    created, date = tags.get("creation_time", ""), tags.get("date", "")
    yield from chain(_stamps(created), _stamps(f"{date} {created}"))


def _named(path: Path) -> Iterator[datetime]:
    folders = "/".join(path.parts[-7:])
    yield from _parsed(_FRIGATE.search(folders), "Z")
    yield from chain(_stamps(path.name), _stamps("/".join(path.parts[-4:])))
    if match := _SINCE_1970.search(path.stem):
        yield datetime.fromtimestamp(float(f"{match[1]}.{match[2] or 0}"), UTC)
    yield from chain(_parsed(_APART.match(folders)), _parsed(_HOUR_FOLDER.match(folders)))


def _stamps(text: str) -> Iterator[datetime]:
    for match in _STAMP.finditer(text):
        zone = re.sub("(?i)[ _]?(utc|z)", "Z", match["zone"] or "")
        yield from _parsed(match, (match["fraction"] or "") + zone)


def _parsed(match: re.Match[str] | None, ending: str = "") -> Iterator[datetime]:
    """Its first six groups are the year to the second. There is none if that is no real time."""
    with suppress(ValueError):
        if match:
            yield datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*match.groups("00")) + ending)
