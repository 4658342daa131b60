"""The store as a command writes it. A watch's, which never waits, is in queued.py."""

import sqlite3
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple, TypeVar

from skyfuse.site.settings import ClipSettings
from skyfuse.site.store.database import Database, Statement, saving
from skyfuse.site.store.events import Event
from skyfuse.site.store.retention import Retention
from skyfuse.vocabulary import SkyfuseError

T = TypeVar("T")


class PlannedClip(NamedTuple):
    path: str
    source: str
    origin: Path | None
    """The recording to cut it from. Without one, a live source records its packets."""
    origin_start: float
    start: float | None
    """Where it is to begin, if it was planned with that."""


class Store:
    def __init__(self, database: Database, limits: ClipSettings | None = None) -> None:
        """Only its one watch has `limits`. Whoever else adds events deletes nothing."""
        self.database, self.folder, self.retention = (
            database,
            database.folder,
            Retention(database, limits),
        )
        self.planned: dict[str, list[PlannedClip]] = {}
        """Each event's clips that are still to be cut."""

    def write(self, *statements: Statement, key: Hashable = None) -> None:
        """All of them, or none. They make an earlier write with the same `key` needless."""
        try:
            self.database.write(*statements)
        except sqlite3.Error as error:
            raise SkyfuseError(f"events cannot be saved: {error}") from error

    def save(self, event: Event) -> None:
        self.write(saving(event))

    def read(self, reading: Callable[[Database], T]) -> T | None:
        """A watch's store gives None when it cannot be read just now."""
        return reading(self.database)

    def prune(self) -> None:
        self.retention.prune()


def open_store(folder: Path) -> Store:
    folder.mkdir(parents=True, exist_ok=True)
    (store := Store(Database(folder, create=True))).write()
    store.retention.clock.load()
    return store
