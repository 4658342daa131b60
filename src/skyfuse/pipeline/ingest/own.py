"""The user's recordings in data/own, under names that are the manifest's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skyfuse.labels.folders import Labelled, find_labelled
from skyfuse.read.folders import Skipped

# Own names never meet the catalogue's, and never start as a spreadsheet formula does.
OWN = "own/"


def find_own(
    data: Path, classes: Sequence[str], predictions: bool
) -> tuple[list[Labelled], list[Skipped]]:
    if not (data / OWN).is_dir():
        return [], []
    found, skipped = find_labelled(data / OWN, classes, predictions=predictions)
    for index, (entry, *_) in enumerate(found):
        names = {name: getattr(entry, name) for name in ("recording", "scene", "event")}
        own = {name: value and OWN + value for name, value in names.items()}
        found[index] = found[index]._replace(entry=replace(entry, **own))
    return found, skipped
