"""What the page shows of the watch, the store and the model, even if the store is unreadable."""

import sqlite3
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from skyfuse.site.review.teaching import Teaching
from skyfuse.site.store.database import Database, stating
from skyfuse.site.store.models import Models
from skyfuse.site.store.sources import LOOK_S, is_looked_at, known_sources
from skyfuse.site.store.status import Status, is_watched
from skyfuse.vocabulary import SkyfuseError

WAIT_S = 1.5
"""For a locked store. The page gives up on the server after 4 s."""
_FAULTS = sqlite3.Error, SkyfuseError, OSError
_BARE: dict[str, Any] = {"pictured": None, "is_camera": False, "masks": [], "fixed_masks": []}
"""A source of which the store has nothing yet."""


class StateReader:
    def __init__(
        self, folder: Path, status: Callable[[], Status | None], teaching: Teaching
    ) -> None:
        self._folder, self._status, self._teaching = folder, status, teaching
        self._stored: dict[str, Any] = {"sources": [], "models": [], "set_aside": [], "reviewed": 0}
        """As it was last read."""

    def read(self) -> dict[str, Any]:
        watch, fault, verb = None, None, "read"
        try:
            watch = self._status()
            self._stored = self._read_store()
            verb = "written"
            self._note_look()
        except _FAULTS as error:
            fault = f"The store cannot be {verb}: {error}"
        watched = bool(watch) or is_watched(self._folder)
        health, stored = watch.health if watch else {}, self._stored
        sources, others = _split(health, stored["sources"])
        return stored | {
            "watched": watched,
            "stale": watch.stale if watch else watched,
            "sources": sources,
            "faults": [each for each in others if each["state"] != "ok"],
            "store_fault": fault,
            "model": (watch and watch.model) or next(iter(stored["models"]), None),
            "refusal": watch and watch.refusal,
            "teaching": self._teaching.status,
        }

    @cached_property
    def _database(self) -> Database:
        return Database(self._folder, create=False, wait_s=WAIT_S)

    def _read_store(self) -> dict[str, Any]:
        database, models = self._database, Models(self._database)
        self._teaching.check(database)
        return {
            "sources": [each for each in known_sources(database) if each["listed"]],
            "models": [choice.name for choice in models.history()[:2]],
            "set_aside": [{"number": own.number, "name": own.name} for own in models.set_aside()],
            "reviewed": database.rows("SELECT count(*) FROM reviews")[0][0],
        }

    def _note_look(self) -> None:
        """It has a watch keep its pictures fresh, and shows whether a review could be saved."""
        with self._database.alone():
            if not is_looked_at(self._database, LOOK_S / 2):
                self._database.write(stating("looked at", str(time.time())))


def _split(
    health: dict[str, dict[str, Any]], stored: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The sources, and the store and the receivers, whose names are in brackets."""
    known = {each["name"]: each for each in stored}
    sources, others = [], []
    for name in sorted(health or known):
        own = {"name": name, **health.get(name, {"state": "not watched"})}
        if name.startswith("(") and name not in known:
            others.append(own)
        else:
            sources.append(known.get(name, _BARE) | own)
    return sources, others
