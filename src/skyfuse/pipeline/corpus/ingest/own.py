"""The user's recordings in data/own, labelled by their catalogue or by their paths."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from skyfuse.pipeline.corpus.ingest.boxes import BOXES_SUFFIX
from skyfuse.pipeline.corpus.ingest.catalogue import Entry, read_catalogue
from skyfuse.pipeline.corpus.ingest.faults import raise_if_any
from skyfuse.pipeline.corpus.ingest.names import labels_suggested, scenes_from_folders
from skyfuse.read import find_recordings
from skyfuse.read.folders import Skipped

# Own names never meet the catalogue's, and never start as a spreadsheet formula does.
OWN = "own/"


def find_own(data: Path, classes: Sequence[str]) -> tuple[list[tuple[Entry, Path]], list[Skipped]]:
    """Labelled entries with their files, and the files skipped with the reason."""
    folder = data / "own"
    if not folder.is_dir():
        return [], []
    catalogue = folder / "catalogue.csv"
    files, litter = find_recordings(folder)

    def is_ours(path: Path) -> bool:
        return path in (catalogue, folder / "README.md") or path.name.endswith(BOXES_SUFFIX)

    names = [PurePosixPath(f.relative_to(folder).as_posix()) for f in files if not is_ours(f)]
    skipped = [each for each in litter if not is_ours(each.path)]
    declared, faults = _match(
        read_catalogue(catalogue, classes) if catalogue.exists() else [], names
    )

    labelled = []
    for name in names:
        for entry in declared.get(name, [Entry(str(name))]):
            labels = [entry.label] if entry.label else labels_suggested(name, classes)
            if len(labels) == 1:
                labelled.append((replace(entry, label=labels[0]), name))
            elif labels:
                faults.append(
                    f"{OWN}{name}: its path suggests {' and '.join(labels)}; rename it, or give "
                    f"its label in {OWN}catalogue.csv"
                )
            else:
                reason = f"its path names none of the classes ({', '.join(classes)})"
                skipped.append(Skipped(folder / name, reason))
    raise_if_any("Some of your recordings cannot be labelled:", faults)

    found = []
    places = scenes_from_folders([name for _, name in labelled], classes)
    for (entry, name), place in zip(labelled, places, strict=True):
        scene = entry.scene or place
        is_sound_track = entry.sensor == "audio" and len(declared[name]) > 1
        entry = replace(
            entry,
            recording=f"{OWN}{name}{'#audio' if is_sound_track else ''}",
            scene=scene and OWN + scene,
            event=entry.event and OWN + entry.event,
        )
        found.append((entry, folder / name))
    return found, skipped


def _match(
    entries: Sequence[Entry], names: Sequence[PurePosixPath]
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
        listed = f"{OWN}catalogue.csv lists {entry.recording}"
        if not matches:
            faults.append(f"{listed}, but there is no such recording in {OWN}")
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
