"""A catalogue: a table of recordings, as we write it or as a spreadsheet saves it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from skyfuse.labels.names import label_named
from skyfuse.labels.table import parse_table
from skyfuse.vocabulary import SENSORS

DISTANCES = ("close", "medium", "distant")
HEADINGS = ("recording", "sensor", "label", "scene", "fold", "distance", "event")
NO_FOLD = -1


@dataclass(frozen=True)
class Entry:
    """What is declared about a recording. An empty field is not declared."""

    recording: str
    sensor: str = ""
    label: str = ""
    scene: str = ""
    fold: int = NO_FOLD
    distance: str = ""
    event: str = ""


def read_catalogue(
    path: Path, classes: Sequence[str] | None, required: Sequence[str] = ()
) -> list[Entry]:
    """The catalogue's entries. Every faulty row is named in one error.

    Without `classes`, labels stay as they are spelt.
    """
    entries: dict[tuple[str, str], Entry] = {}

    def add(cells: dict[str, str]) -> None:
        entry = parse_entry(cells, classes, required)
        if entries.setdefault((entry.recording, entry.sensor), entry) != entry:
            raise ValueError(f"{entry.recording} is listed earlier with other values")

    parse_table(path, HEADINGS, add)
    return list(entries.values())


def parse_entry(
    cells: dict[str, str], classes: Sequence[str] | None, required: Sequence[str]
) -> Entry:
    if empty := [name for name in ("recording", *required) if not cells.get(name)]:
        raise ValueError(f"no {', '.join(empty)}")
    sensor, label, scene, fold, distance, event = (
        cells.get(name, "").casefold() for name in HEADINGS[1:]
    )
    known_label = label_named(label, classes) if classes else label
    if classes and label and known_label is None:
        raise ValueError(f"unknown label {cells['label']!r}; the classes are {', '.join(classes)}")
    for name, value, choices in (("sensor", sensor, SENSORS), ("distance", distance, DISTANCES)):
        if value and value not in choices:
            raise ValueError(f"unknown {name} {cells[name]!r}; use one of {', '.join(choices)}")
    whole_number = re.fullmatch(r"(\d{1,2})([.,]0+)?", fold)
    if fold and not whole_number:
        raise ValueError(f"fold {cells['fold']!r} is not a whole number from 0 to 99")
    return Entry(
        recording=PurePosixPath(cells["recording"].replace("\\", "/")).as_posix(),
        sensor=sensor,
        label=known_label or "",
        scene=scene,
        fold=int(whole_number[1]) if whole_number else NO_FOLD,
        distance=distance,
        event=event,
    )
