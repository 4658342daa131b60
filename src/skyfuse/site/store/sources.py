"""What the store knows of each source: its last health and picture, and the masks drawn on it."""

import json
import sqlite3
import time
from contextlib import suppress
from typing import Any

from skyfuse.site.store.database import Database, Statement

LOOK_S = 20.0
Areas = list[list[tuple[float, float]]]


def noting(source: str, **values: Any) -> Statement:
    names = ", ".join(values)
    changes = ", ".join(f"{name} = excluded.{name}" for name in values)
    return (
        f"INSERT INTO sources (name, {names}) VALUES (?{', ?' * len(values)}) "
        f"ON CONFLICT (name) DO UPDATE SET {changes}",
        [source, *values.values()],
    )


def note_look(database: Database) -> None:
    """Someone has the page open, so the watch keeps its pictures fresh."""
    if not is_looked_at(database, LOOK_S / 2):
        with suppress(sqlite3.OperationalError):
            database.write(("REPLACE INTO facts VALUES ('looked at', ?)", [str(time.time())]))


def is_looked_at(database: Database, within_s: float = LOOK_S) -> bool:
    rows = database.rows("SELECT value FROM facts WHERE name = 'looked at'")
    return any(abs(time.time() - float(value)) < within_s for (value,) in rows)


def known_sources(database: Database) -> list[dict[str, Any]]:
    """`masks` are those that were drawn, and `fixed_masks` those of the site file."""
    columns = "name, state, detail, since, pictured, is_camera, masks, fixed_masks"
    rows = database.rows(f"SELECT {columns} FROM sources ORDER BY name")
    return [dict(row) | {n: json.loads(row[n]) for n in ("masks", "fixed_masks")} for row in rows]


def stored_picture(database: Database, source: str) -> bytes | None:
    rows = database.rows("SELECT picture FROM sources WHERE name = ?", source)
    return rows[0][0] if rows else None
