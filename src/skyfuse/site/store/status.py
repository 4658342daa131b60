"""What a running watch says of itself, for a page or a command in another process."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from skyfuse.output.staging import is_locked
from skyfuse.site.store.database import Database, Statement, stating

LOCK = "watch.lock"
"""The watch holds it, and touches it whenever its status in the store is up to date."""
STALE_S = 10.0


class Status(NamedTuple):
    health: dict[str, dict[str, Any]]
    """The `state`, `detail` and `since` of each source, and of `(store)` and a receiver such as
    `(mqtt)` once they have had a fault."""
    model: str
    """The name of the one that is running."""
    refusal: str | None
    """Which other model was chosen, and why it is not running."""
    stale: bool = False
    """Whether the watch has stopped reporting, since it hangs or cannot write."""

    def saving(self) -> Statement:
        return stating("status", json.dumps([self.health, self.model, self.refusal]))


def stored_status(database: Database) -> Status | None:
    """None when no watch runs."""
    if not is_watched(database.folder):
        return None
    stale = abs(time.time() - (database.folder / LOCK).stat().st_mtime) > STALE_S
    health, model, refusal = json.loads(database.fact("status") or '[{}, "", null]')
    return Status(health, model, refusal, stale)


def is_watched(folder: Path) -> bool:
    """It needs no right to write, and changes nothing."""
    try:
        if sys.platform == "win32":
            return is_locked(folder / LOCK)
        import fcntl

        with (folder / LOCK).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def touch(folder: Path) -> None:
    os.utime(folder / LOCK)
