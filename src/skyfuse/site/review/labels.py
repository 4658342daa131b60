"""The labels that the page offers, and their number keys."""

import json
import sqlite3
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from skyfuse.engine.model_file import SHIPPED, classes_of
from skyfuse.site.store.database import Database, stating
from skyfuse.site.store.models import Models
from skyfuse.vocabulary import BACKGROUND, SkyfuseError

KEYS, _FACT = "123456789", "number keys"


def offered_labels(database: Database, in_use: set[str]) -> tuple[list[str], dict[str, str]]:
    """The model's classes and those in use, in the order of their keys, and each key's label."""
    classes = _classes(Models(database).path())
    labels = [*classes, *sorted(in_use - set(classes))]
    kept = _kept_keys(database)
    if (keys := _with_new(kept, labels)) != kept:
        # A store that cannot be written is still shown.
        with suppress(sqlite3.OperationalError), database.alone():
            keys = _with_new(_kept_keys(database), labels)
            database.write(stating(_FACT, json.dumps(keys)))
    keys = {key: label for key, label in sorted(keys.items()) if label in labels}
    return list(dict.fromkeys([BACKGROUND, *keys.values(), *labels])), keys


def _kept_keys(database: Database) -> dict[str, str]:
    return json.loads(database.fact(_FACT) or "{}")


def _with_new(kept: dict[str, str], labels: list[str]) -> dict[str, str]:
    """A label keeps its key. That of one which is out of use goes only when no other is left."""
    free = [key for key in KEYS if key not in kept]
    free += [key for key, label in kept.items() if label not in labels]
    new = [label for label in labels if label not in (BACKGROUND, *kept.values())]
    return kept | dict(zip(free, new, strict=False))


@lru_cache(4)
def _classes(model: Path) -> list[str]:
    """Events can be reviewed even if the model is gone."""
    try:
        return classes_of(model)
    except SkyfuseError:
        return classes_of(SHIPPED)
