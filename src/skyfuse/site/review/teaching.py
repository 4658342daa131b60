"""Runs `skyfuse teach` for the page, in a process that cannot hold up a watch."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from skyfuse.site.sources.source import in_thread
from skyfuse.site.store import reviews
from skyfuse.site.store.database import Database
from skyfuse.site.store.models import Models
from skyfuse.vocabulary import SkyfuseError

_YIELDING = 15


class _Basis(NamedTuple):
    """What a verdict rests on."""

    model: str
    reviews: str

    @classmethod
    def of(cls, database: Database) -> Self:
        return cls(Models(database).history()[0].model, reviews.checksum(database))


class Teaching:
    def __init__(self, database: Database) -> None:
        self._models, self._database = Models(database), database
        self._lock, self._out = threading.RLock(), self._models.folder / "taught.onnx"
        self._process: subprocess.Popen[str] | None = None
        self.status: dict[str, Any] = {"state": "idle"}
        self._basis: _Basis | None = None

    def check(self, database: Database) -> None:
        """Withdraws a verdict if the reviews or the model have changed since teaching began."""
        if (status := self.status)["state"] != "done":
            return
        now = _Basis.of(database)
        with self._lock:
            if self.status is status and self._basis and now != self._basis:
                what = "the reviews have" if now.model == self._basis.model else "the model has"
                self.status = {"state": "outdated", "why": f"{what} changed"}

    def start(self) -> None:
        with self._lock:
            if self.status["state"] == "running":
                return
            self._basis, store = _Basis.of(self._database), self._database.folder
            self.status = {"state": "idle"}
            self._out.unlink(missing_ok=True)
            command = "-P", "-m", "skyfuse", "teach", store, "--out", self._out, "--json"
            self._process = process = subprocess.Popen(
                [sys.executable, *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            # Windows has no such thing.
            with suppress(AttributeError, OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, _YIELDING)
            self.status = {"state": "running"}
        in_thread(lambda: self._wait(process))

    def use(self) -> None:
        with self._lock:
            self.check(self._database)
            if why := self.status.get("why"):
                raise SkyfuseError(f"the verdict no longer holds, since {why}: teach again")
            if not self.status.get("recommended"):
                raise SkyfuseError("there is no new model that did better")
            self._models.use(
                self._out, f"the model taught on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC"
            )
            self._out.unlink()
            self.status = {"state": "idle"}

    def stop(self) -> None:
        if self._process:
            self._process.terminate()

    def _wait(self, process: subprocess.Popen[str]) -> None:
        verdict, log = process.communicate()
        lines = [line for line in log.splitlines() if not line.startswith("Wrote ")]
        found = (
            {"state": "failed"} if process.returncode else {"state": "done", **json.loads(verdict)}
        )
        self.status = found | {"log": "\n".join(lines).strip("\n")}
