"""The store's SQLite file."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from skyfuse.site.store.copy import open_copy
from skyfuse.site.store.events import Event
from skyfuse.site.store.schema import FILE, is_current, migrate
from skyfuse.vocabulary import RecordingError, SkyfuseError

_LISTS = ("sources", "sensors", "tracks", "said")
_COLUMNS = "id sky start end label confidence model state file start_s count verifier"
_BATCH, _GLANCE_S = 200, 0.2
_MIGRATING = threading.Lock()
"""Also held for copying, since closing the file would drop this process's locks on it."""
Statement = tuple[str, Sequence[Any]]


class Database:
    """For any thread. What `write` has returned from survives a kill and a power cut.

    Each operation has a connection of its own, so nothing stays locked or open in between.
    """

    def __init__(self, folder: Path, create: bool, wait_s: float = 10) -> None:
        """With `create`, a file that cannot be opened yet is tried again at each operation."""
        self.folder, self._wait_s = folder.absolute(), _GLANCE_S if create else wait_s
        self._mode, self._local = "rwc" if create else "rw", threading.local()
        if not (create or (folder / FILE).is_file()):
            raise SkyfuseError(f"{folder} is not a store: it has no {FILE}")
        try:
            self.rows("SELECT 1")
        except sqlite3.Error as error:
            if not create:
                raise SkyfuseError(f"{folder / FILE} cannot be opened: {error}") from error
        self._wait_s = wait_s

    def write(self, *statements: Statement) -> None:
        """All of them, or none."""
        with self.alone():
            for statement in statements:
                self._local.db.execute(*statement)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """One transaction, during which no one else writes."""
        with self._connected(writing=True) as db, ExitStack() as stack:
            if not db.in_transaction:
                stack.enter_context(db).execute("BEGIN IMMEDIATE")
            yield

    def inside(self, name: str) -> Path:
        """A file that the database lists. A store may come from anyone, so it is not trusted."""
        if not (path := (self.folder / name).resolve()).is_relative_to(self.folder.resolve()):
            raise RecordingError("it lies outside the store")
        return path

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._connected(writing=False) as db:
            return db.execute(query, values).fetchall()

    def fact(self, name: str) -> str | None:
        rows = self.rows("SELECT value FROM facts WHERE name = ?", name)
        return rows[0][0] if rows else None

    def events(self, where: str = "1", *values: Any) -> Iterator[Event]:
        """Oldest first. They are read in batches, so a caller that pauses holds no lock."""
        query = f"SELECT id FROM events WHERE {where} ORDER BY start"
        ids = [row[0] for row in self.rows(query, *values)]
        query = "SELECT * FROM events WHERE id IN (SELECT value FROM json_each(?)) ORDER BY start"
        for at in range(0, len(ids), _BATCH):
            with self._connected(writing=False):
                rows = self.rows(query, json.dumps(ids[at : at + _BATCH]))
                fields = (dict(row) | {n: json.loads(row[n]) for n in _LISTS} for row in rows)
                batch = [self._with_media(Event(**each)) for each in fields]
            yield from batch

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

    def review_of(self, event: str) -> str | None:
        rows = self.rows("SELECT label FROM reviews WHERE event = ?", event)
        return rows[0][0] if rows else None

    def _with_media(self, event: Event) -> Event:
        rows = self.rows("SELECT * FROM media WHERE event = ? AND bytes ORDER BY rowid", event.id)
        event.review = self.review_of(event.id)
        event.snapshot = next((row["path"] for row in rows if row["kind"] == "snapshot"), None)
        event.clips = [
            {name: row[name] for name in ("source", "path", "start")}
            for row in rows
            if row["kind"] == "clip"
        ]
        return event

    @contextmanager
    def _connected(self, writing: bool) -> Iterator[sqlite3.Connection]:
        if outer := getattr(self._local, "db", None):
            yield outer
            return
        with closing(self._connect(writing)) as db:
            self._local.db, db.row_factory = db, sqlite3.Row
            try:
                yield db
            finally:
                self._local.db = None

    def _connect(self, writing: bool) -> sqlite3.Connection:
        address = f"{(self.folder / FILE).as_uri()}?mode={self._mode}"
        db, readable = sqlite3.connect(address, self._wait_s, uri=True), False
        try:
            if not is_current(db):
                readable = True
                with _MIGRATING:
                    migrate(db)
            # A commit is the deletion of its journal, which FULL does not wait for.
            db.execute("PRAGMA synchronous = EXTRA")
        except (sqlite3.Error, SkyfuseError) as error:
            db.close()
            if writing or not isinstance(error, sqlite3.OperationalError):
                raise
            if error.sqlite_errorname == "SQLITE_BUSY" and not readable:
                raise
            with suppress(OSError), _MIGRATING:
                return open_copy(self.folder)
            raise
        return db


def stating(name: str, value: str) -> Statement:
    """What `Database.fact` then gives."""
    return "REPLACE INTO facts VALUES (?, ?)", [name, value]


def saving(event: Event) -> Statement:
    names = [*_COLUMNS.split(), *_LISTS]
    values = [json.dumps(vars(event)[n]) if n in _LISTS else vars(event)[n] for n in names]
    columns = ", ".join(f'"{name}"' for name in names)
    return f"REPLACE INTO events ({columns}) VALUES ({', '.join('?' * len(names))})", values
