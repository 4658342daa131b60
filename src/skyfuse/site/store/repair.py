"""Replaces a damaged database by one with all that can still be read. The damaged one is kept."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from skyfuse.files import atomic
from skyfuse.site.store.copy import ENDINGS
from skyfuse.site.store.schema import FILE, migrate, tables_of, version_of

LONGEST_GAP = 100_000
"""A table is taken to have ended after so many row numbers that give no row."""


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def repair(folder: Path) -> str:
    """Returns what was done, for the user."""
    path, kept = folder / FILE, f"damaged-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.sqlite"
    with atomic(path) as partial:
        with closing(sqlite3.connect(partial)) as new:
            with closing(sqlite3.connect(path)) as old:
                lacking = _copy_rows(old, new)
            migrate(new)
            if "reviews" in lacking:
                # A clip whose review is lost must not be deleted as unreviewed.
                with new:
                    new.execute("UPDATE media SET spared = 1")
            (events,) = new.execute("SELECT count(*) FROM events").fetchone()
        for ending in ENDINGS:
            if (part := folder / (FILE + ending)).exists():
                with atomic(folder / (kept + ending)) as copy:
                    shutil.copyfile(part, copy)
        for ending in ENDINGS[1:]:
            (folder / (FILE + ending)).unlink(missing_ok=True)
        shutil.copymode(path, partial)
    lost = f" Rows may be lost from these tables: {', '.join(sorted(lacking))}." if lacking else ""
    return f"{FILE} was damaged, and is kept as {kept}. A new one has {events} of its events.{lost}"


def _copy_rows(old: sqlite3.Connection, new: sqlite3.Connection) -> set[str]:
    """Returns the tables that could not be read whole."""
    try:
        migrate(new, version_of(old))
        tables_of(old)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return {"all"}
    lacking = set()
    for table, columns in tables_of(new).items():
        names = ", ".join(f'"{name}"' for name in columns)
        query = f"SELECT {names} FROM {table} NOT INDEXED"
        adding = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
        try:
            with new:
                new.executemany(adding, old.execute(query))
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            lacking.add(table)
            with new:
                events = [row[0] for row in new.execute("SELECT id FROM events")]
                # Reviews have no row numbers.
                rows = _one_by_one(old, query, events if table == "reviews" else None)
                new.executemany(adding, rows)
    return lacking


def _one_by_one(old: sqlite3.Connection, query: str, events: list[str] | None) -> Iterator[tuple]:
    """A search by key passes by a damaged page, at which a scan stops."""
    query, gap = f"{query} WHERE {'rowid' if events is None else 'event'} = ?", 0
    old.execute("BEGIN")
    for key in count(1) if events is None else events:
        gap += 1
        with suppress(sqlite3.DatabaseError):
            if row := old.execute(query, [key]).fetchone():
                gap = 0
                yield row
        if events is None and gap > LONGEST_GAP:
            break
    old.rollback()
