"""Keeps a watch on the model that was chosen last, unless that one cannot run."""

import math
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from skyfuse.engine.loading import load
from skyfuse.engine.model_file import SHIPPED
from skyfuse.engine.runtime import Runtime
from skyfuse.files import WriteError, file_digest
from skyfuse.output.text import printable
from skyfuse.site.running.sky import Sky
from skyfuse.site.sources.ledger import Version
from skyfuse.site.store.database import Database
from skyfuse.site.store.models import Choice, Models, name_of
from skyfuse.site.store.queued import QueuedStore
from skyfuse.vocabulary import SkyfuseError

RETRY_S = 10.0


def starting_model(store: Path, given: Path | None) -> tuple[Path, Runtime]:
    """One that was chosen with `skyfuse use` stays in use until the site is given another.

    A store that cannot be opened, or a choice that cannot be read, is reported when the watch runs.
    """
    with suppress(Exception):
        path = Models(Database(store, create=False, wait_s=1)).to_start_with(given)
        return path, load(path)
    return given or SHIPPED, load(given or SHIPPED)


class ModelChanges:
    def __init__(
        self,
        given: Path | None,
        running: Path,
        runtime: Runtime,
        store: QueuedStore,
        warn: Callable[[str], None],
    ) -> None:
        self._given, self._store, self._warn = given, store, warn
        self._features, self.digest = runtime.info.features, file_digest(running)
        self.name = name_of(None if running == SHIPPED else running)
        self.refusal: str | None = None
        self._followed: list[Version | None] = []
        self._choice: Choice | None = None
        self._retry_at = -math.inf

    def tick(self, skies: Sequence[Sky]) -> None:
        if time.monotonic() < self._retry_at or not self._follow():
            return
        choice = self._store.read(lambda database: Models(database).history()[0])
        if not choice or choice == self._choice:
            return
        self._choice = choice
        try:
            path = Models(self._store.database).path(choice)
            if (digest := file_digest(path)) != self.digest:
                runtime = load(path)
                if runtime.info.features != self._features:
                    raise SkyfuseError("it reads its sensors in another way, which needs a restart")
                for sky in skies:
                    sky.change_model(runtime, digest)
                self._warn(f"Changing to {choice.name}")
            self.digest, self.name, self.refusal = digest, choice.name, None
        # ONNX Runtime's errors have no base class of their own.
        except Exception as error:
            self._refuse(choice.name, error)

    def _follow(self) -> bool:
        """Whether the store knows of the given model's file as it is now."""
        try:
            version = Version.of(self._given) if self._given else None
        # It is being replaced.
        except OSError:
            return True
        if self._followed != [version]:
            try:
                Models(self._store.database).follow(self._given)
                self._choice = None
            except (WriteError, OSError, sqlite3.Error):
                self._retry_at = time.monotonic() + RETRY_S
                return False
            except SkyfuseError as error:
                self._refuse(name_of(self._given), error)
            self._followed = [version]
        return True

    def _refuse(self, name: str, error: Exception) -> None:
        why = getattr(error, "strerror", None) or error
        self.refusal = printable(f"The watch cannot use {name}: {why}")
        self._warn(f"{self.refusal}. It goes on with {self.name}")
