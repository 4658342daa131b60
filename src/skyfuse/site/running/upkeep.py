"""What a watch and its review page tell each other. They do it through the store alone."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress

from skyfuse.output.text import printable
from skyfuse.site.cameras import camera_of, path_of
from skyfuse.site.health.states import Health
from skyfuse.site.running.model_changes import ModelChanges
from skyfuse.site.running.sky import Sky
from skyfuse.site.running.views import Views
from skyfuse.site.settings import Site
from skyfuse.site.store.queued import QueuedStore
from skyfuse.site.store.sources import claiming_masks, drawn_masks, is_looked_at, noting
from skyfuse.site.store.status import STALE_S, Status, touch

EVERY_S = 1.0


class Upkeep:
    """A fault of the store stops none of the watching."""

    def __init__(
        self, site: Site, is_named: bool, store: QueuedStore, health: Health, models: ModelChanges
    ) -> None:
        """`is_named` says whether the user has named the sources."""
        self._site, self._store, self._health, self._models = site, store, health, models
        self._cameras = {name: camera_of(name, own, is_named) for name, own in site.sources.items()}
        self._began, self._saved = time.time(), Status({}, "", None)
        self.checked = time.monotonic()
        """When the watch last checked its sources' health."""
        self.views = Views({name: source.masks for name, source in site.sources.items()})
        self._read_views()
        store.write(("UPDATE sources SET listed = 0", []))
        for name, source in site.sources.items():
            camera, path = self._cameras[name], path_of(source)
            facts = {"camera": camera, "path": path and bytes(path), "sky": source.sky}
            store.write(
                claiming_masks(name, camera),
                noting(name, listed=True, fixed_masks=json.dumps(source.masks), **facts),
            )
        self._save_status()

    def status(self) -> Status:
        starting = {"state": "starting", "detail": "", "since": self._began}
        health = dict.fromkeys(self._site.sources, starting) | {
            name: {"state": condition.state, "detail": printable(condition.detail), "since": since}
            for name, (condition, since) in self._health.states().items()
        }
        stale = time.monotonic() - self.checked > STALE_S
        return Status(health, self._models.name, self._models.refusal, stale)

    def tick(self, skies: Sequence[Sky]) -> None:
        self._read_views()
        self._models.tick(skies)
        for name, (jpeg, is_camera) in self.views.new_pictures():
            picture = noting(name, picture=jpeg, pictured=time.time(), is_camera=is_camera)
            self._store.write(picture, key=("picture", name))
        self._save_status()
        if not self._saved.stale and self._store.wait(EVERY_S):
            with suppress(OSError):
                touch(self._store.folder)

    def _read_views(self) -> None:
        if found := self._store.read(lambda db: (drawn_masks(db, self._cameras), is_looked_at(db))):
            self.views.drawn, self.views.looked_at = found

    def _save_status(self) -> None:
        if (status := self.status()) != self._saved:
            self._saved = status
            self._store.write(status.saving(), key="status")
