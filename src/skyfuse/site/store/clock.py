"""The clock by which a store's files age. It runs while the machine does, and is never set."""

import json
import time
import uuid
from pathlib import Path

from skyfuse.site.store.database import Database, Statement, stating

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Clock:
    """It starts at the wall clock's time. After a reboot it goes on from its last note."""

    def __init__(self, database: Database) -> None:
        self._database, self._is_loaded = database, False
        self._offset_s = time.time() - time.monotonic()
        # Where the system names no boot, each run counts as one.
        self._boot = BOOT_ID.read_text().strip() if BOOT_ID.exists() else uuid.uuid4().hex

    def load(self) -> None:
        if not self._is_loaded and (text := self._database.fact("clock")):
            boot, offset_s, then = json.loads(text)
            self._offset_s = offset_s if boot == self._boot else then - time.monotonic()
        self._is_loaded = True

    def now(self) -> float:
        return time.monotonic() + self._offset_s

    def noting(self) -> Statement:
        return stating("clock", json.dumps([self._boot, self._offset_s, self.now()]))
