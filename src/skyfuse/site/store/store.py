"""The store as one watcher writes it. A full disk costs clips, and stops nothing."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from skyfuse.output.staging import is_locked
from skyfuse.site.settings import ClipSettings
from skyfuse.site.store.database import Database, Statement
from skyfuse.site.store.shelf import Shelf
from skyfuse.vocabulary import SkyfuseError

LOCK = "watch.lock"
MOST_UNSAVED = 5000


class Store:
    def __init__(
        self, folder: Path, limits: ClipSettings | None, report: Callable[[str | None], None]
    ) -> None:
        """`report` is told why the store cannot be written, and None when it can again.

        Only its one watch has `limits`. Whoever else adds events deletes nothing.
        """
        folder.mkdir(parents=True, exist_ok=True)
        self._watching = FileLock(folder / LOCK, thread_local=False)
        try:
            if limits:
                self._watching.acquire(timeout=2)
        except Timeout:
            raise SkyfuseError(f"another skyfuse is watching with the store {folder}") from None
        self.database = Database(folder, create=True)
        self.folder, self.shelf = self.database.folder, Shelf(self.database, limits)
        self._report, self._lock = report, threading.Lock()
        self._unsaved: deque[tuple[Statement, ...]] = deque(maxlen=MOST_UNSAVED)

    def write(self, *statements: Statement) -> None:
        """What cannot be written waits in memory, and is tried again with the next."""
        with self._lock:
            self._unsaved += [statements] if statements else []
            fault = self._flush()
            if fault:
                self.shelf.prune()
                fault = self._flush()
        self._report(fault)

    def close(self) -> None:
        self.database.close()
        self._watching.release()

    def _flush(self) -> str | None:
        try:
            while self._unsaved:
                self.database.write(*self._unsaved[0])
                self._unsaved.popleft()
        except sqlite3.OperationalError as error:
            return f"events cannot be saved: {error}"
        return None


def is_watched(folder: Path) -> bool:
    with suppress(OSError):
        return is_locked(folder / LOCK)
    return False
