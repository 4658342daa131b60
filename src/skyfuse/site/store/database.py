"""The store's SQLite file. Users keep it, so a change of schema is a new entry of MIGRATIONS."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skyfuse.site.store.events import Event
from skyfuse.vocabulary import RecordingError, SkyfuseError

FILE = "events.sqlite"
APPLICATION_ID = int.from_bytes(b"SkyF")
MIGRATIONS = [
    """
    CREATE TABLE events (
        id TEXT PRIMARY KEY, sky TEXT NOT NULL, start REAL NOT NULL, "end" REAL NOT NULL,
        label TEXT NOT NULL, confidence REAL NOT NULL, model TEXT NOT NULL, state TEXT NOT NULL,
        sources TEXT NOT NULL, sensors TEXT NOT NULL, file TEXT, start_s REAL NOT NULL,
        tracks TEXT NOT NULL
    );
    CREATE INDEX events_by_start ON events (start);
    CREATE INDEX open_events ON events (state) WHERE state = 'open';
    -- A clip has no size until it is cut from its origin, where time 0 is origin_start.
    CREATE TABLE media (
        path TEXT PRIMARY KEY, event TEXT NOT NULL, kind TEXT NOT NULL, source TEXT,
        start REAL, made REAL NOT NULL, bytes INTEGER, origin TEXT, origin_start REAL
    );
    CREATE INDEX media_by_event ON media (event);
    CREATE INDEX media_by_age ON media (kind, made);
    CREATE TABLE files (
        source TEXT NOT NULL, path BLOB NOT NULL, size INTEGER NOT NULL,
        changed_ns INTEGER NOT NULL, inode TEXT NOT NULL, tail TEXT NOT NULL, start REAL NOT NULL,
        done INTEGER NOT NULL, PRIMARY KEY (source, path)
    );
    CREATE TABLE outbox (
        id TEXT NOT NULL, receiver TEXT NOT NULL, alert TEXT NOT NULL, PRIMARY KEY (id, receiver)
    );
    CREATE TABLE alerted (subject TEXT PRIMARY KEY, time REAL NOT NULL);
    """,
    """
    ALTER TABLE events ADD COLUMN said TEXT NOT NULL DEFAULT '{}';
    CREATE INDEX events_to_list ON events (start, id, "end", label, sky, sources);
    CREATE TABLE reviews (
        event TEXT PRIMARY KEY, label TEXT NOT NULL, time REAL NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE sources (
        name TEXT PRIMARY KEY, state TEXT, detail TEXT, since REAL, pictured REAL,
        is_camera INTEGER,
        masks TEXT NOT NULL DEFAULT '[]', fixed_masks TEXT NOT NULL DEFAULT '[]', picture BLOB
    );
    CREATE TABLE models (model TEXT NOT NULL, name TEXT NOT NULL, time REAL NOT NULL);
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
]
_COLUMNS = "id sky start end label confidence model state sources sensors file start_s tracks said"
_LISTS = ("sources", "sensors", "tracks", "said")
Statement = tuple[str, Sequence[Any]]


class Database:
    """For any thread. What `write` has returned from survives a kill and a power cut."""

    def __init__(self, folder: Path, create: bool) -> None:
        self.folder, self._lock = folder.absolute(), threading.RLock()
        path = self.folder / FILE
        if not (create or path.is_file()):
            raise SkyfuseError(f"{folder} is not a store: it has no {FILE}")
        try:
            self._db = sqlite3.connect(path, 10, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._migrate()
        except sqlite3.Error as error:
            raise SkyfuseError(f"{path} cannot be opened: {error}") from error

    def write(self, *statements: Statement) -> None:
        """All of them, or none."""
        with self._lock, self._db:
            for statement in statements:
                self._db.execute(*statement)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No other process writes until this block's first `write`, or its end."""
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def inside(self, name: str) -> Path:
        """A file that the database lists. A store may come from anyone, so it is not trusted."""
        if not (path := (self.folder / name).resolve()).is_relative_to(self.folder.resolve()):
            raise RecordingError("it lies outside the store")
        return path

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def events(self, where: str = "1", *values: Any) -> Iterator[Event]:
        """Oldest first."""
        with self._lock:
            for row in self._db.execute(
                f"SELECT * FROM events WHERE {where} ORDER BY start", values
            ):
                fields = dict(row) | {name: json.loads(row[name]) for name in _LISTS}
                yield self.with_media(Event(**fields))

    def search(
        self,
        since: float | None,
        until: float | None,
        sources: Sequence[str],
        labels: Sequence[str],
    ) -> Iterator[Event]:
        """Those that overlap that time, and have any of the sources or skies and of the labels."""
        among = "IN (SELECT value FROM json_each(?))"
        named = f"(sky {among} OR EXISTS (SELECT 1 FROM json_each(sources) WHERE value {among}))"
        reviewed = "coalesce((SELECT label FROM reviews WHERE event = id), label)"
        wanted: dict[str, list[Any]] = {
            '"end" >= ?': [since] * (since is not None),
            "start < ?": [until] * (until is not None),
            named: [json.dumps(sources)] * 2 * bool(sources),
            f"lower({reviewed}) {among}": [json.dumps([each.lower() for each in labels])]
            * bool(labels),
        }
        where = " AND ".join(test for test, values in wanted.items() if values)
        return self.events(where or "1", *(value for own in wanted.values() for value in own))

    def with_media(self, event: Event) -> Event:
        rows = self.rows("SELECT * FROM media WHERE event = ? AND bytes ORDER BY rowid", event.id)
        reviews = self.rows("SELECT label FROM reviews WHERE event = ?", event.id)
        event.review = reviews[0][0] if reviews else None
        event.snapshot = next((row["path"] for row in rows if row["kind"] == "snapshot"), None)
        event.clips = [
            {name: row[name] for name in ("source", "path", "start")}
            for row in rows
            if row["kind"] == "clip"
        ]
        return event

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _migrate(self) -> None:
        version, application = (
            self._db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("user_version", "application_id")
        )
        if application != APPLICATION_ID and self.rows("SELECT 1 FROM sqlite_master"):
            raise SkyfuseError(f"{self.folder / FILE} is another program's database")
        if version > len(MIGRATIONS):
            raise SkyfuseError(
                f"{self.folder} has store version {version}, which is newer than this skyfuse can "
                f"read ({len(MIGRATIONS)}). Upgrade skyfuse."
            )
        self._db.execute("PRAGMA synchronous = FULL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self._db.execute("PRAGMA journal_mode = WAL")
            marks = f"PRAGMA user_version = {number}; PRAGMA application_id = {APPLICATION_ID}"
            try:
                self._db.executescript(f"BEGIN IMMEDIATE; {script}; {marks}; COMMIT")
            except sqlite3.OperationalError:
                self._db.rollback()
                # Unless another process was quicker.
                if self.rows("PRAGMA user_version")[0][0] < number:
                    raise


def saving(event: Event) -> Statement:
    names = _COLUMNS.split()
    values = [json.dumps(vars(event)[n]) if n in _LISTS else vars(event)[n] for n in names]
    columns = ", ".join(f'"{name}"' for name in names)
    return f"REPLACE INTO events ({columns}) VALUES ({', '.join('?' * len(names))})", values
