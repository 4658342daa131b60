"""Tells a folder that names a new class from one that names a place, or is there by accident."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skyfuse.labels.marks import read_marks
from skyfuse.labels.names import class_named, label_named, labels_suggested, names_sensor
from skyfuse.labels.sidecars import Sidecar
from skyfuse.vocabulary import SkyfuseError

USUAL_CLASSES = (
    *("airship", "balloon", "blimp", "fixed wing", "glider", "hang glider", "jet", "kite"),
    *("parachute", "paraglider", "paramotor", "rocket", "satellite", "firework"),
    *("bat", "bee", "butterfly", "insect", "moth", "spider", "wasp"),
    *("crow", "goose", "gull", "hawk", "pigeon", "seagull"),
    *("bell", "chainsaw", "fan", "lawn mower", "lawnmower", "leaf blower", "mower", "siren"),
)
"""Things that fly or drone. No one gives a folder such a name by accident."""


def new_classes(
    folder: Path,
    names: Sequence[PurePosixPath],
    sidecars: Mapping[Path, Sequence[Sidecar]],
    classes: Sequence[str],
    listed: Mapping[PurePosixPath, str],
) -> list[str]:
    """Top folders with one of the usual names, or with a name that is also given as a label.

    One is a place if classes have folders in it, or all in it is labelled otherwise. `listed` has
    the labels that a catalogue gives, as it spells them.
    """

    def given(name: PurePosixPath, known: Sequence[str]) -> str | None:
        if listed.get(name):
            return label_named(listed[name], known)
        # A label file may name the very class that is yet to be added.
        with suppress(SkyfuseError):
            return read_marks(folder / name, sidecars.get(folder / name, []), known).label("")
        return None

    def is_labelled(name: PurePosixPath) -> bool:
        return bool(
            given(name, classes) or (labels_suggested(name, classes) and not listed.get(name))
        )

    within: dict[str, list[PurePosixPath]] = defaultdict(list)
    for name in names:
        if top := next((part for part in name.parent.parts if not names_sensor(part)), None):
            within[top].append(name)
    found: list[str] = []
    for top, own in within.items():
        sorted_by_class = any(labels_suggested(name.parent / "_", classes) for name in own)
        if sorted_by_class or all(map(is_labelled, own)):
            continue
        with suppress(ValueError):
            new = class_named(top, [*classes, *found])
            is_given = (given(name, [*classes, new]) == new for name in own)
            if new not in found and (label_named(new, USUAL_CLASSES) or any(is_given)):
                found.append(new)
    return found
