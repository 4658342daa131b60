"""The models that a store's watch has used, the last one first. Going back drops that one."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from skyfuse.engine.model_file import SHIPPED, read_model
from skyfuse.files import atomic, file_digest, writing
from skyfuse.output.text import printable
from skyfuse.site.store.database import Database
from skyfuse.vocabulary import SkyfuseError

FOLDER, KEPT = "models", 8
AS_SHIPPED = "shipped"
"""In place of a checksum: whichever model the installed skyfuse has."""


class Choice(NamedTuple):
    number: int
    model: str
    """The SHA-256 of its file."""
    name: str
    time: float


_SHIPPED = Choice(0, AS_SHIPPED, "the shipped model", 0)


def _mark(model: Path | None) -> str:
    return file_digest(model) if model else AS_SHIPPED


class Models:
    def __init__(self, database: Database) -> None:
        self._database, self.folder = database, database.folder / FOLDER

    def history(self) -> list[Choice]:
        rows = self._database.rows("SELECT rowid, * FROM models ORDER BY rowid DESC")
        return [*(Choice(*row) for row in rows), _SHIPPED]

    def path(self, choice: Choice | None = None) -> Path:
        """By default, of the one in use."""
        model = (choice or self.history()[0]).model
        return SHIPPED if model == AS_SHIPPED else self._database.inside(f"{FOLDER}/{model}.onnx")

    def use(self, path: Path | None, name: str = "") -> None:
        """The store keeps a copy, so that the file may be replaced and still be gone back to."""
        model, name = _mark(path), (name or printable(path.name)) if path else _SHIPPED.name
        if model == self.history()[0].model:
            return
        if path:
            read_model(path)
            with writing(self.folder), atomic(self.folder / f"{model}.onnx") as partial:
                shutil.copyfile(path, partial)
        self._database.write(("INSERT INTO models VALUES (?, ?, ?)", [model, name, time.time()]))
        for choice in self.history()[KEPT:-1]:
            self._drop(choice)

    def go_back(self) -> None:
        current, *earlier = self.history()
        if not earlier:
            raise SkyfuseError("there is no earlier model to go back to")
        self._drop(current)

    def follow(self, given: Path | None) -> None:
        """Take up the model that `watch` is given, if that has changed since it last was."""
        if self._is_new(mark := _mark(given)):
            self.use(given)
            self._database.write(("REPLACE INTO facts VALUES ('given model', ?)", [mark]))

    def _is_new(self, mark: str) -> bool:
        rows = self._database.rows("SELECT value FROM facts WHERE name = 'given model'")
        return mark != (rows[0][0] if rows else AS_SHIPPED)

    def to_start_with(self, given: Path | None) -> Path:
        return (given or SHIPPED) if self._is_new(_mark(given)) else self.path()

    def _drop(self, choice: Choice) -> None:
        self._database.write(("DELETE FROM models WHERE rowid = ?", [choice.number]))
        if choice.model not in (each.model for each in self.history()):
            self.path(choice).unlink(missing_ok=True)
