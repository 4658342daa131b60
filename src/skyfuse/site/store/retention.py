"""Keeps snapshots and clips within their limits. Only files that the database lists are deleted.

Those of reviewed events are never deleted, and do not count.
"""

import shutil
import sqlite3
from contextlib import suppress

from skyfuse.site.settings import ClipSettings
from skyfuse.site.store.clock import Clock
from skyfuse.site.store.database import Database

KEPT_FREE_BYTES, KEPT_FREE_SHARE = 200 * 2**20, 0.1
"""Whichever is less: for the events themselves, and for whatever else uses the disk."""
DAY_S, SNAPSHOTS_GB = 86_400, 1
_SPARE = "FROM media WHERE NOT spared AND event NOT IN (SELECT event FROM reviews)"


class Retention:
    def __init__(self, database: Database, limits: ClipSettings | None) -> None:
        """Without `limits` it deletes nothing. In a watch, only the writing thread prunes."""
        self._database, self._limits = database, limits
        self.clock = Clock(database)

    @property
    def wants_clips(self) -> bool:
        return not self._limits or self._limits.max_gb > 0

    def has_room(self) -> bool:
        return self._spare() > 0.5

    def prune(self) -> None:
        """The oldest clips go first. Snapshots go only if they alone pass the size limit."""
        if not self._limits:
            return
        with suppress(sqlite3.Error, OSError):
            self.clock.load()
            sums = self._database.rows(f"SELECT kind, total(bytes) {_SPARE} GROUP BY kind")
            # With clips turned off, snapshots are still kept.
            over = sum(size for _, size in sums) - (self._limits.max_gb or SNAPSHOTS_GB) * 1e9
            oldest = self.clock.now() - self._limits.max_days * DAY_S
            for kind in ("clip", "snapshot"):
                query = f"SELECT * {_SPARE} AND kind = ? AND bytes ORDER BY made LIMIT 1"
                while rows := self._database.rows(query, kind):
                    due = rows[0]["made"] < oldest or self._spare() < 1
                    if over <= 0 and not (due and kind == "clip"):
                        break
                    self._delete(rows[0])
                    over -= rows[0]["bytes"]

    def _delete(self, row: sqlite3.Row) -> None:
        path = self._database.folder / row["path"]
        with self._database.alone():
            # It may have been reviewed this very moment.
            if self._database.rows(f"SELECT 1 {_SPARE} AND path = ?", row["path"]):
                # What has another size is no longer ours.
                if path.is_file() and path.lstat().st_size == row["bytes"]:
                    path.unlink()
                self._database.write(("DELETE FROM media WHERE path = ?", [row["path"]]))

    def _spare(self) -> float:
        """What is free, over what should be."""
        disk = shutil.disk_usage(self._database.folder)
        return disk.free / min(KEPT_FREE_BYTES, KEPT_FREE_SHARE * disk.total)
