"""What the user has said of events, and the pages of events that they say it on."""

import json
import time
from collections.abc import Mapping
from typing import Any

from skyfuse.files import digest
from skyfuse.site.store.database import Database, Statement
from skyfuse.vocabulary import Settings, SkyfuseError

PAGE = 50
# The index holds all that is filtered on, and spares reading each event's tracks.
_INDEX = "INDEXED BY events_to_list"
_LABEL = "coalesce(r.label, e.label)"


class ReviewConflict(SkyfuseError):
    def __init__(self, standing: dict[str, str | None]) -> None:
        super().__init__("someone else has changed a review meanwhile")
        self.standing = standing


class Filter(Settings):
    id: str | None = None
    since: float | None = None
    until: float | None = None
    source: str | None = None
    label: str | None = None
    """As reviewed, or else as the model has it."""
    reviewed: bool | None = None


def listed(
    database: Database, wanted: Filter, before: tuple[float, str] | None, most: int = PAGE
) -> list[dict[str, Any]]:
    """Newest first, from the start and id of the last one that was listed."""
    where, values = _where(wanted)
    if before:
        where, values = f"{where} AND (e.start, e.id) < (?, ?)", [*values, *before]
    # Left to choose, SQLite searches all snapshots by their kind.
    own = "media INDEXED BY media_by_event WHERE event = e.id"
    picture = f"SELECT path FROM {own} AND kind = 'snapshot' AND bytes"
    clips = f"SELECT count(*) FROM {own} AND kind = 'clip' AND bytes"
    columns = 'e.id, e.sky, e.start, e."end", e.label, e.confidence, e.state, e.sources, e.sensors'
    rows = database.rows(
        f"SELECT {columns}, r.label AS review, ({picture}) AS snapshot, ({clips}) AS clip_count "
        f"FROM {_events(wanted)} WHERE {where} ORDER BY e.start DESC, e.id DESC LIMIT ?",
        *values,
        most,
    )
    return [dict(row) | {n: json.loads(row[n]) for n in ("sources", "sensors")} for row in rows]


def counted(database: Database, wanted: Filter) -> int:
    where, values = _where(wanted)
    return database.rows(f"SELECT count(*) FROM {_events(wanted)} WHERE {where}", *values)[0][0]


def names_in_use(database: Database) -> tuple[set[str], set[str]]:
    """Labels, and sources and skies."""
    rows = database.rows(f"SELECT DISTINCT label, sky, sources FROM events {_INDEX}")
    labels = {row[0] for row in (*rows, *database.rows("SELECT DISTINCT label FROM reviews"))}
    return labels, {name for _, sky, sources in rows for name in (sky, *json.loads(sources))}


def review(
    database: Database,
    labels: Mapping[str, str | None],
    seen: Mapping[str, str | None] | None = None,
) -> dict[str, str | None]:
    """None takes a review back. Returns what would undo it, and has no unknown event.

    `seen` has the reviews that the user knew of. If any other would be lost, nothing is saved.
    """
    query = (
        "SELECT e.id, r.label FROM events e LEFT JOIN reviews r ON r.event = e.id "
        "WHERE e.id IN (SELECT value FROM json_each(?))"
    )
    with database.alone():
        earlier = dict(map(tuple, database.rows(query, json.dumps(list(labels)))))
        changing = {event: label for event, label in earlier.items() if label != labels[event]}
        if unseen := {e: own for e, own in changing.items() if seen and seen.get(e, own) != own}:
            raise ReviewConflict(unseen)
        database.write(*(_reviewing(event, labels[event]) for event in changing))
    return earlier


def checksum(database: Database) -> str:
    """Of all reviews, and when each was made."""
    query = "SELECT json_group_array(event), json_group_array(label), total(time) FROM reviews"
    return digest(*database.rows(query)[0])


def _reviewing(event: str, label: str | None) -> Statement:
    if label is None:
        return "DELETE FROM reviews WHERE event = ?", [event]
    return "REPLACE INTO reviews VALUES (?, ?, ?)", [event, label, time.time()]


def _events(wanted: Filter) -> str:
    return f"events e {'' if wanted.id else _INDEX} LEFT JOIN reviews r ON r.event = e.id"


def _where(wanted: Filter) -> tuple[str, list[Any]]:
    tests: list[tuple[str, list[Any]]] = [
        ("e.id = ?", [wanted.id]),
        ('e."end" >= ?', [wanted.since]),
        ("e.start < ?", [wanted.until]),
        ("(e.sky = ? OR instr(e.sources, ?))", [wanted.source, json.dumps(wanted.source)]),
        (f"{_LABEL} = ?", [wanted.label]),
        ("(r.event IS NOT NULL) = ?", [wanted.reviewed]),
    ]
    tests = [(test, values) for test, values in tests if values[0] is not None]
    return " AND ".join(["1", *(test for test, _ in tests)]), [v for _, own in tests for v in own]
