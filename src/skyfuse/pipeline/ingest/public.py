"""The public recordings: those of the catalogue, and the outside ones that may be trained on."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from skyfuse.labels.catalogue import Entry, read_catalogue
from skyfuse.pipeline.corpus.outside import PUBLIC_CLASSES, TRAIN, Excerpt
from skyfuse.vocabulary import SkyfuseError

Choice = Callable[[Sequence[Entry]], list[Entry]]


def find_public(
    data: Path,
    excerpts: Sequence[Excerpt],
    classes: Sequence[str],
    leave_out: Sequence[str],
    choose: Choice,
) -> list[tuple[Entry, Path]]:
    """Each selected entry with its file. A missing file keeps the path that it should have."""
    raw = data / "raw"
    if not any(raw.glob("*")):
        raise SkyfuseError(
            f"{raw} holds no recordings. `make recordings` gets them; to train on your own alone, "
            "set ingest.public to false."
        )
    required = ("sensor", "label", "scene", "fold")
    listed = read_catalogue(data / "catalogue.csv", sorted({*classes, *PUBLIC_CLASSES}), required)
    listed += [each.entry for each in excerpts if each.use == TRAIN]
    listed = [entry for entry in listed if not entry.recording.startswith(tuple(leave_out))]
    for label in sorted({entry.label for entry in listed} - set(classes)):
        print(f"Skipped the public {label} recordings: {label} is not among the classes")
    entries = [entry for entry in listed if entry.label in classes]
    # The catalogue gives no extensions: the same sounds are published as WAV and as FLAC.
    files = {
        file.with_suffix(""): file
        for folder in {(raw / entry.recording).parent for entry in entries}
        for file in sorted(folder.glob("*"))
    }
    paths = ((entry, raw / entry.recording) for entry in choose(entries))
    return [(entry, files.get(path, path)) for entry, path in paths]


def published_checksums(data: Path, suffixes: tuple[str, ...]) -> set[str]:
    if not (data / "downloads.csv").exists():
        return set()
    files = pd.read_csv(data / "downloads.csv")
    return set(files.sha256[files.path.str.endswith(suffixes)])
