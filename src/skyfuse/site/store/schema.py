"""The store's tables. Users keep their stores, so a change is a new entry of MIGRATIONS."""

import sqlite3
from contextlib import closing
from functools import cache

from skyfuse.vocabulary import SkyfuseError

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
    """
    -- Until a watch names a source's camera, its masks are under the source's name.
    CREATE TABLE masks (camera TEXT PRIMARY KEY, areas TEXT NOT NULL);
    INSERT INTO masks SELECT name, masks FROM sources WHERE masks != '[]';
    ALTER TABLE sources RENAME TO earlier_sources;
    -- Those of the last watch are listed.
    CREATE TABLE sources (
        name TEXT PRIMARY KEY, listed INTEGER NOT NULL DEFAULT 0, camera TEXT, path BLOB, sky TEXT,
        pictured REAL, is_camera INTEGER, fixed_masks TEXT NOT NULL DEFAULT '[]', picture BLOB
    );
    INSERT INTO sources (name, listed, pictured, is_camera, fixed_masks, picture)
        SELECT name, state NOT NULL, pictured, is_camera, fixed_masks, picture FROM earlier_sources;
    DROP TABLE earlier_sources;
    ALTER TABLE models ADD COLUMN set_aside INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE media ADD COLUMN spared INTEGER NOT NULL DEFAULT 0;
    -- Events whose alert waits for a cool-down to end.
    CREATE TABLE held (
        subject TEXT NOT NULL, event TEXT NOT NULL, line TEXT NOT NULL, PRIMARY KEY (subject, event)
    );
    """,
    "ALTER TABLE events ADD COLUMN count INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE events ADD COLUMN verifier TEXT",
]


def is_current(db: sqlite3.Connection) -> bool:
    found = (_pragma(db, name) for name in ("application_id", "user_version", "journal_mode"))
    return tuple(found) == (APPLICATION_ID, len(MIGRATIONS), "delete")


def version_of(db: sqlite3.Connection) -> int:
    """An SQL dump carries no version, so a store that was restored from one goes by its tables."""
    application, version = _pragma(db, "application_id"), _pragma(db, "user_version")
    if application == APPLICATION_ID and version > len(MIGRATIONS):
        raise SkyfuseError(
            f"this is store version {version}, which is newer than this skyfuse can read "
            f"({len(MIGRATIONS)}). Upgrade skyfuse."
        )
    if application == APPLICATION_ID and version:
        return version
    if not (found := tables_of(db)):
        return 0
    for version in range(len(MIGRATIONS), 0, -1) if application in (0, APPLICATION_ID) else ():
        if _tables_at(version).items() <= found.items():
            return version
    raise SkyfuseError(f"its {FILE} is another program's database")


def migrate(db: sqlite3.Connection, wanted: int = len(MIGRATIONS)) -> None:
    """Also to a rollback journal. Unlike WAL, that keeps a store whole in one file, lets it be read
    without the right to write, works on a network file system, and has no race between two writers
    in SQLite before 3.51.3."""
    version_of(db)
    db.execute("PRAGMA journal_mode = DELETE")
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Asked again, since another process may have been quicker.
        for script in MIGRATIONS[version_of(db) : wanted]:
            for statement in script.split(";"):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {wanted}")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def tables_of(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Each table's columns."""
    names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    query = "SELECT name FROM pragma_table_info(?)"
    return {name: [row[0] for row in db.execute(query, [name])] for (name,) in names}


@cache
def _tables_at(version: int) -> dict[str, list[str]]:
    with closing(sqlite3.connect(":memory:")) as db:
        migrate(db, version)
        return tables_of(db)


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return db.execute(f"PRAGMA {name}").fetchone()[0]
