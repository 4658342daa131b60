"""What a watch and its review page tell each other. They do it through the store alone."""

import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from skyfuse.engine.model_file import read_model
from skyfuse.engine.runtime import Runtime
from skyfuse.files import file_digest
from skyfuse.output.text import printable
from skyfuse.site.health import Health
from skyfuse.site.settings import Site
from skyfuse.site.sky import Sky
from skyfuse.site.sources.ledger import Version
from skyfuse.site.store.database import Database
from skyfuse.site.store.models import Models
from skyfuse.site.store.sources import is_looked_at, known_sources, noting
from skyfuse.site.views import Views
from skyfuse.vocabulary import SkyfuseError

EVERY_S = 1.0


class Upkeep:
    """A full disk or a bad model file stops none of the watching."""

    def __init__(
        self,
        site: Site,
        database: Database,
        runtime: Runtime,
        health: Health,
        warn: Callable[[str], None],
    ) -> None:
        self._site, self._database, self._health, self._warn = site, database, health, warn
        self._models, self._features = Models(database), runtime.info.features
        self._given = self._version()
        self._follow()
        self._choice, self._ticked = self._models.history()[0], 0.0
        self._states: dict[str, object] = {}
        self.views = Views({name: source.masks for name, source in site.sources.items()})
        rows = (
            noting(name, state="starting", detail="", fixed_masks=json.dumps(source.masks))
            for name, source in site.sources.items()
        )
        with suppress(sqlite3.OperationalError):
            database.write(("UPDATE sources SET state = NULL", []), *rows)
        self.tick([])

    def tick(self, skies: Sequence[Sky], ending: bool = False) -> None:
        if time.monotonic() - self._ticked < EVERY_S and not ending:
            return
        self._ticked = time.monotonic()
        with suppress(sqlite3.OperationalError):
            self.views.drawn = {row["name"]: row["masks"] for row in known_sources(self._database)}
            self.views.looked_at = is_looked_at(self._database)
            self._keep_model(skies)
            self._keep_sources()

    def _keep_sources(self) -> None:
        states, now = self._health.states(), time.time()
        rows = [
            noting(name, state=condition.state, detail=printable(condition.detail), since=now)
            for name, condition in states.items()
            if name in self._site.sources and condition != self._states.get(name)
        ]
        rows += [
            noting(name, picture=jpeg, pictured=now, is_camera=is_camera)
            for name, (jpeg, is_camera) in self.views.new_pictures()
        ]
        self._database.write(*rows)
        self._states = dict(states)

    def _keep_model(self, skies: Sequence[Sky]) -> None:
        if (version := self._version()) not in (None, self._given):
            self._given = version
            self._follow()
        if (choice := self._models.history()[0]) == self._choice:
            return
        self._choice = choice
        try:
            runtime = Runtime(*read_model(path := self._models.path(choice)))
            if runtime.info.features != self._features:
                raise SkyfuseError("it reads its sensors in another way, which needs a restart")
            for sky in skies:
                sky.change_model(runtime, file_digest(path))
            self._warn(f"Changing to {choice.name}")
        # ONNX Runtime's errors have no base class of their own.
        except Exception as error:
            self._warn(f"The model stays as it is, and is not {choice.name}: {error}")

    def _follow(self) -> None:
        try:
            self._models.follow(self._site.model)
        except (SkyfuseError, OSError, sqlite3.OperationalError) as error:
            self._warn(f"The store cannot take up the model: {error}")

    def _version(self) -> Version | None:
        with suppress(OSError):
            return Version.of(self._site.model) if self._site.model else None
        return None
