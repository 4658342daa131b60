"""What the user has said of events, and the pages of events that they say it on."""

import json
import time
from collections.abc import Mapping
from typing import Any

from skyfuse.site.store.database import Database, Statement
from skyfuse.vocabulary import Settings

PAGE = 50
# The index holds all that is filtered on, and spares reading each event's tracks.
_EVENTS = "events e INDEXED BY events_to_list LEFT JOIN reviews r ON r.event = e.id"
_LABEL = "coalesce(r.label, e.label)"


class Filter(Settings):
    since: float | None = None
    until: float | None = None
    source: str | None = None
    label: str | None = None
    """As reviewed, or else as the model has it."""
    reviewed: bool | None = None


def listed(
    database: Database, wanted: Filter, before: tuple[float, str] | None
) -> list[dict[str, Any]]:
    """Newest first, from the start and id of the last one that was listed."""
    where, values = _where(wanted)
    if before:
        where, values = f"{where} AND (e.start, e.id) < (?, ?)", [*values, *before]
    # Left to choose, SQLite searches all snapshots by their kind.
    own = "media INDEXED BY media_by_event WHERE event = e.id"
    picture = f"SELECT path FROM {own} AND kind = 'snapshot' AND bytes"
    columns = 'e.id, e.sky, e.start, e."end", e.label, e.confidence, e.state, e.sources, e.sensors'
    rows = database.rows(
        f"SELECT {columns}, r.label AS review, ({picture}) AS snapshot FROM {_EVENTS} "
        f"WHERE {where} ORDER BY e.start DESC, e.id DESC LIMIT ?",
        *values,
        PAGE,
    )
    return [dict(row) | {n: json.loads(row[n]) for n in ("sources", "sensors")} for row in rows]


def counted(database: Database, wanted: Filter) -> int:
    where, values = _where(wanted)
    return database.rows(f"SELECT count(*) FROM {_EVENTS} WHERE {where}", *values)[0][0]


def names_in_use(database: Database) -> tuple[set[str], set[str]]:
    """Labels, and sources and skies."""
    query = "SELECT DISTINCT label, sky, sources FROM events INDEXED BY events_to_list"
    rows = database.rows(query)
    labels = {row[0] for row in (*rows, *database.rows("SELECT DISTINCT label FROM reviews"))}
    return labels, {name for _, sky, sources in rows for name in (sky, *json.loads(sources))}


def review(database: Database, labels: Mapping[str, str | None]) -> dict[str, str | None]:
    """None takes a review back. Returns what would undo it, and has no unknown event."""
    query = (
        "SELECT e.id, r.label FROM events e LEFT JOIN reviews r ON r.event = e.id "
        "WHERE e.id IN (SELECT value FROM json_each(?))"
    )
    earlier = {row["id"]: row["label"] for row in database.rows(query, json.dumps(list(labels)))}
    database.write(*(_reviewing(event, labels[event]) for event in earlier))
    return earlier


def _reviewing(event: str, label: str | None) -> Statement:
    if label is None:
        return "DELETE FROM reviews WHERE event = ?", [event]
    return "REPLACE INTO reviews VALUES (?, ?, ?)", [event, label, time.time()]


def _where(wanted: Filter) -> tuple[str, list[Any]]:
    tests: list[tuple[str, list[Any]]] = [
        ('e."end" >= ?', [wanted.since]),
        ("e.start < ?", [wanted.until]),
        ("(e.sky = ? OR instr(e.sources, ?))", [wanted.source, json.dumps(wanted.source)]),
        (f"{_LABEL} = ?", [wanted.label]),
        ("(r.event IS NOT NULL) = ?", [wanted.reviewed]),
    ]
    tests = [(test, values) for test, values in tests if values[0] is not None]
    return " AND ".join(["1", *(test for test, _ in tests)]), [v for _, own in tests for v in own]
