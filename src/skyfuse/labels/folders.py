"""A user's recordings, labelled by their catalogue, their paths or their label files."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skyfuse.labels.boxes import NAME_LISTS
from skyfuse.labels.catalogue import Entry, read_catalogue
from skyfuse.labels.exported import exported_scene
from skyfuse.labels.faults import raise_if_any
from skyfuse.labels.marks import Marks, read_marks
from skyfuse.labels.names import labels_suggested, scenes_from_folders
from skyfuse.labels.new_classes import new_classes
from skyfuse.labels.pictures import picture_files, picture_marks
from skyfuse.labels.predictions import is_annotated, is_prediction
from skyfuse.labels.sidecars import Sidecar, find_sidecars
from skyfuse.output.folder import without_outputs
from skyfuse.read import find_recordings
from skyfuse.read.folders import Skipped, is_still
from skyfuse.vocabulary import BACKGROUND

CATALOGUE = "catalogue.csv"


class Labelled(NamedTuple):
    entry: Entry
    path: Path
    marks: Marks
    sidecars: Sequence[Sidecar] = ()


def find_labelled(
    folder: Path, classes: Sequence[str], may_add: bool = False, predictions: bool = False
) -> tuple[list[Labelled], list[Skipped]]:
    """And the files that are skipped.

    With `may_add`, a top folder can name a new class. With `predictions`, ours count as labels.
    """
    files, litter = find_recordings(folder)
    unread = [Skipped(path, "a copy with boxes drawn in") for path in filter(is_annotated, files)]
    if not predictions:
        reason = (
            "a prediction, not labels. Once you have checked it, rename it to end in .labels.txt"
        )
        predicted = filter(is_prediction, [*files, *(each.path for each in litter)])
        unread += [Skipped(path, reason, "format") for path in predicted]
    ignored = {each.path for each in unread}
    stills = [path for path in files if is_still(path) and path not in ignored]
    texts = [path for path in (*files, *(each.path for each in litter)) if not is_still(path)]
    ignored |= picture_files(stills, texts)
    files = [path for path in files if path not in ignored]
    litter = [each for each in litter if each.path not in ignored]
    streams = [path for path in files if not is_still(path)]
    sidecars, strays = find_sidecars(streams, [each.path for each in litter])
    ours = {folder / CATALOGUE, folder / "README.md", *(each.path for each in strays)}
    ours |= {each.path for own in sidecars.values() for each in own}
    skipped = [
        each for each in litter if each.path not in ours and each.path.name not in NAME_LISTS
    ]
    skipped += strays + unread
    kept = without_outputs(path for path in files if path not in ours)
    names = [PurePosixPath(path.relative_to(folder).as_posix()) for path in kept]
    catalogue = folder / CATALOGUE
    if may_add:
        spelt, _ = _match(
            read_catalogue(catalogue, None) if catalogue.exists() else [], names, catalogue
        )
        given = {name: entries[0].label for name, entries in spelt.items()}
        classes = [*classes, *new_classes(folder, names, sidecars, classes, given)]
    listed = read_catalogue(catalogue, classes) if catalogue.exists() else []
    declared, faults = _match(listed, names, catalogue)

    found, pictured = [], picture_marks(stills, texts, classes)
    for name in names:
        path, own = folder / name, sidecars.get(folder / name, [])
        marks = pictured.get(path) or read_marks(path, own, classes)
        for entry in declared.get(name, [Entry("")]):
            try:
                label = marks.label(
                    entry.label or _boxed(pictured.get(path)) or _suggested(name, classes)
                )
            except ValueError as error:
                faults.append(f"{path}: {error}")
                continue
            is_sound_track = entry.sensor == "audio" and len(declared[name]) > 1
            entry = replace(entry, recording=f"{name}{'#audio' * is_sound_track}", label=label)
            if label:
                found.append(Labelled(entry, path, marks, own))
            else:
                reason = f"its path names none of the classes ({', '.join(classes)})"
                reason += ". If it shows a new one, give --new-class NAME" * may_add
                skipped.append(Skipped(path, reason, "format"))
    raise_if_any("Some of your recordings cannot be labelled:", faults)
    paths = [PurePosixPath(each.path.relative_to(folder).as_posix()) for each in found]
    # Exported reviews take no part in finding the folder around all the other scenes.
    plain = [path for path in paths if not exported_scene(path)]
    places = dict(zip(plain, scenes_from_folders(plain, classes), strict=True))
    return [
        each._replace(entry=replace(each.entry, scene=each.entry.scene or scene))
        for each, path in zip(found, paths, strict=True)
        for scene in [exported_scene(path) or places[path]]
    ], skipped


def _boxed(picture: Marks | None) -> str:
    """A data set's folders often name a class that only some of its pictures show."""
    if not (picture and picture.frames):
        return ""
    return picture.label("") if picture.frames.boxes[0] else BACKGROUND


def _suggested(name: PurePosixPath, classes: Sequence[str]) -> str:
    first, *others = labels_suggested(name, classes) or [""]
    if others:
        raise ValueError(
            f"its path suggests {' and '.join([first, *others])}; rename it, or give its label in "
            f"{CATALOGUE}"
        )
    return first


def _match(
    entries: Sequence[Entry], names: Sequence[PurePosixPath], catalogue: Path
) -> tuple[dict[PurePosixPath, list[Entry]], list[str]]:
    """The entries of each listed file. A row may leave out the extension and the folders."""
    by_spelling: list[dict[str, list[PurePosixPath]]] = [defaultdict(list) for _ in range(4)]
    for name in names:
        spellings = (name, name.with_suffix(""), name.name, name.stem)
        for index, spelling in zip(by_spelling, spellings, strict=True):
            index[_comparable(str(spelling))].append(name)

    declared: dict[PurePosixPath, list[Entry]] = {}
    faults = []
    for entry in entries:
        key = _comparable(entry.recording)
        matches = next((index[key] for index in by_spelling if key in index), [])
        listed = f"{catalogue} lists {entry.recording}"
        if not matches:
            faults.append(f"{listed}, but there is no such recording")
        elif len(matches) > 1:
            faults.append(f"{listed}, which could be {' or '.join(map(str, matches))}")
        else:
            earlier = declared.setdefault(matches[0], [])
            if any((other.sensor == "audio") == (entry.sensor == "audio") for other in earlier):
                faults.append(f"{listed} twice; only a video's sound track takes a second row")
            earlier.append(entry)
    return declared, faults


def _comparable(name: str) -> str:
    # macOS stores accents in file names decomposed, while spreadsheets compose them.
    return unicodedata.normalize("NFC", name).casefold()
