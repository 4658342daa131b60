"""Tells a folder that names a new class from one that names a place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skyfuse.labels.marks import read_marks
from skyfuse.labels.names import class_named, label_named, labels_suggested, names_sensor
from skyfuse.labels.sidecars import Sidecar
from skyfuse.vocabulary import SkyfuseError


def new_classes(
    folder: Path,
    names: Sequence[PurePosixPath],
    sidecars: Mapping[Path, Sequence[Sidecar]],
    classes: Sequence[str],
    listed: Mapping[PurePosixPath, str],
) -> list[str]:
    """A top folder is a place if classes have folders in it, or all in it is labelled otherwise.

    `listed` has the labels that a catalogue gives, as it spells them.
    """

    def is_labelled(name: PurePosixPath) -> bool:
        if listed.get(name):
            return label_named(listed[name], classes) is not None
        # A label file may name the very class that is yet to be added.
        with suppress(SkyfuseError):
            marks = read_marks(folder / name, sidecars.get(folder / name, []), classes)
            return bool(labels_suggested(name, classes) or marks.label(""))
        return False

    within: dict[str, list[PurePosixPath]] = defaultdict(list)
    for name in names:
        if top := next((part for part in name.parent.parts if not names_sensor(part)), None):
            within[top].append(name)
    found: list[str] = []
    for top, own in within.items():
        sorted_by_class = any(labels_suggested(name.parent / "_", classes) for name in own)
        if not (sorted_by_class or all(map(is_labelled, own))):
            try:
                new = class_named(top, [*classes, *found])
            except ValueError as error:
                raise SkyfuseError(f"{folder / top} would be a new class, but {error}") from None
            found += [new] * (new not in found)
    return found
