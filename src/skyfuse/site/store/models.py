"""The models that a store's watch has used, the last one first. None is ever deleted."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from skyfuse.engine.model_file import SHIPPED, read_model
from skyfuse.files import atomic, file_digest, writing
from skyfuse.output.text import printable
from skyfuse.site.store.database import Database, stating
from skyfuse.vocabulary import SkyfuseError

FOLDER = "models"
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


def name_of(model: Path | None) -> str:
    return printable(model.name) if model else _SHIPPED.name


class Models:
    def __init__(self, database: Database) -> None:
        self._database, self.folder = database, database.folder / FOLDER

    def history(self) -> list[Choice]:
        return [*self._choices(set_aside=False), _SHIPPED]

    def set_aside(self) -> list[Choice]:
        """Those that were gone back from."""
        return self._choices(set_aside=True)

    def path(self, choice: Choice | None = None) -> Path:
        """By default, of the one in use."""
        model = (choice or self.history()[0]).model
        return SHIPPED if model == AS_SHIPPED else self._database.inside(f"{FOLDER}/{model}.onnx")

    def use(self, path: Path | None, name: str = "") -> None:
        """The store keeps a copy, so that the file may be replaced and still be gone back to."""
        model, name = _mark(path), name or name_of(path)
        if model == self.history()[0].model:
            return
        if path:
            read_model(path)
            with writing(self.folder), atomic(self.folder / f"{model}.onnx") as partial:
                shutil.copyfile(path, partial)
        self._choose(model, name)

    def use_again(self, number: int) -> None:
        if not (choice := next((each for each in self.set_aside() if each.number == number), None)):
            raise SkyfuseError("that model is no longer among those that were gone back from")
        self._choose(choice.model, choice.name)

    def go_back(self) -> Choice:
        """Returns the one that is set aside."""
        with self._database.alone():
            current, *earlier = self.history()
            if not earlier:
                raise SkyfuseError("there is no earlier model to go back to")
            self._database.write(
                ("UPDATE models SET set_aside = 1 WHERE rowid = ?", [current.number])
            )
        return current

    def follow(self, given: Path | None) -> None:
        """Take up the model that `watch` is given, if that has changed since it last was."""
        if self._is_new(mark := _mark(given)):
            self.use(given)
            self._database.write(stating("given model", mark))

    def _is_new(self, mark: str) -> bool:
        return mark != (self._database.fact("given model") or AS_SHIPPED)

    def to_start_with(self, given: Path | None) -> Path:
        return (given or SHIPPED) if self._is_new(_mark(given)) else self.path()

    def _choose(self, model: str, name: str) -> None:
        self._database.write(
            ("DELETE FROM models WHERE set_aside AND model = ?", [model]),
            ("INSERT INTO models VALUES (?, ?, ?, 0)", [model, name, time.time()]),
        )

    def _choices(self, set_aside: bool) -> list[Choice]:
        query = "SELECT rowid, model, name, time FROM models WHERE set_aside = ? ORDER BY 1 DESC"
        return [Choice(*row) for row in self._database.rows(query, set_aside)]
