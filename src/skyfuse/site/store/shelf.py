"""Keeps snapshots and clips within their limits. Only files that the database lists are deleted."""

import shutil
import sqlite3
import threading
import time
from contextlib import suppress

from skyfuse.site.settings import ClipSettings
from skyfuse.site.store.database import Database

KEPT_FREE_BYTES = 200 * 2**20
"""For the events themselves, and for whatever else uses the disk."""
DAY_S = 86_400


class Shelf:
    def __init__(self, database: Database, limits: ClipSettings) -> None:
        self._database, self._limits, self._lock = database, limits, threading.Lock()

    def has_room(self) -> bool:
        return self._limits.max_gb > 0 and self._free_bytes() > KEPT_FREE_BYTES / 2

    def prune(self) -> None:
        """The oldest clips go first. Snapshots go only if they alone pass the size limit."""
        with self._lock, suppress(sqlite3.OperationalError, OSError):
            sums = self._database.rows("SELECT kind, total(bytes) FROM media GROUP BY kind")
            over = sum(size for _, size in sums) - self._limits.max_gb * 1e9
            oldest = time.time() - self._limits.max_days * DAY_S
            for kind in ("clip", "snapshot"):
                query = "SELECT * FROM media WHERE kind = ? AND bytes ORDER BY made LIMIT 1"
                while rows := self._database.rows(query, kind):
                    due = rows[0]["made"] < oldest or self._free_bytes() < KEPT_FREE_BYTES
                    if over <= 0 and not (due and kind == "clip"):
                        break
                    self._delete(rows[0])
                    over -= rows[0]["bytes"]

    def _delete(self, row: sqlite3.Row) -> None:
        path = self._database.folder / row["path"]
        # What has another size is no longer ours.
        if path.is_file() and path.lstat().st_size == row["bytes"]:
            path.unlink()
        self._database.write(("DELETE FROM media WHERE path = ?", [row["path"]]))

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._database.folder).free
