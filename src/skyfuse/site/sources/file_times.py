"""When a recorder's file began: by its metadata, or its name, or else by when it was written."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from skyfuse.read.media import Media
from skyfuse.vocabulary import RecordingError

_STAMP = re.compile(
    r"(?<!\d)(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:\D{0,3}|\D[a-z]+\D)"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?P<fraction>\.\d+)?(?:\d{3}(?!\d))?"
    r"(?P<zone>[ _]?(?:Z(?![a-z])|UTC)|\+\d\d:?\d\d|-\d\d:\d\d)?",
    re.I,
)
_SINCE_1970 = re.compile(r"(?<!\d)(1[5-9]\d{8}|2[0-2]\d{8})(\d{3})?(?!\d)")
# AudioMoth's comment.
_RECORDED_AT = re.compile(r"Recorded at (\S+ \d\d/\d\d/\d{4}) \(UTC([-+]\d+)?(?::(\d\d))?\)")
_UNSET_BEFORE = datetime(2005, 1, 1, tzinfo=UTC).timestamp()
"""A clock that was never set starts in 1904, 1970 or 2000."""


def start_of(path: Path, duration_s: float, zone: tzinfo | None) -> float:
    """In UTC. A time that names no zone is in `zone`, or in this machine's."""
    written = path.stat().st_mtime - duration_s
    for moment in _stated(path):
        # When summer time ends, an hour comes twice. The file's own age tells which is meant.
        both = (moment.replace(tzinfo=moment.tzinfo or zone, fold=n).timestamp() for n in (0, 1))
        if (start := min(both, key=lambda each: abs(each - written))) > _UNSET_BEFORE:
            return start
    return written


def _stated(path: Path) -> Iterator[datetime]:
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
    for text in (created, f"{date} {created}", path.name, "/".join(path.parts[-4:])):
        for match in _STAMP.finditer(text):
            with suppress(ValueError):
                zone = re.sub("(?i)[ _]?(utc|z)", "Z", match["zone"] or "")
                plain = "{}-{}-{}T{}:{}:{}".format(*match.groups()[:6])
                yield datetime.fromisoformat(plain + (match["fraction"] or "") + zone)
    if match := _SINCE_1970.search(path.stem):
        yield datetime.fromtimestamp(float(f"{match[1]}.{match[2] or 0}"), UTC)
