"""Builds the manifest: finds and checks the recordings, and gives each a scene and a fold."""

from collections.abc import Container, Sequence
from dataclasses import asdict
from pathlib import Path, PurePosixPath

import pandas as pd

from skyfuse.labels.catalogue import Entry
from skyfuse.labels.faults import raise_if_any
from skyfuse.labels.names import camera_suggested
from skyfuse.pipeline.corpus.manifest import COLUMNS, SIMULATED_MARK
from skyfuse.pipeline.corpus.outside import OUTSIDE, read_outside
from skyfuse.pipeline.ingest.boxes import boxes_beside
from skyfuse.pipeline.ingest.field_guard import keep_field_out
from skyfuse.pipeline.ingest.folds import assign_folds, check_enough_scenes
from skyfuse.pipeline.ingest.own import OWN, find_own
from skyfuse.pipeline.ingest.probe import probe_all
from skyfuse.pipeline.ingest.public import (
    Choice,
    find_public,
    published_checksums,
)
from skyfuse.pipeline.ingest.scenes import (
    INSEPARABLE,
    group_scenes,
    linked,
    public_originals,
)
from skyfuse.pipeline.ingest.validation import choose_validation
from skyfuse.pipeline.params import IngestSettings
from skyfuse.vocabulary import CAMERAS, SkyfuseError


def build_manifest(
    data: Path,
    classes: Sequence[str],
    settings: IngestSettings,
    cache: Path,
    choose: Choice = list,
    with_own: bool = True,
) -> pd.DataFrame:
    """Find, check and divide the recordings under `data`, and print what was found."""
    labelled, skipped = find_own(data, classes, settings.predictions) if with_own else ([], [])
    found = [(each.entry, each.path) for each in labelled]
    for path, reason, _ in skipped:
        print(f"Skipped {path}: {reason}")
    # Own recordings are compared with the public ones, whose videos must then be decoded too.
    trusted = published_checksums(data, (".mat",) if found else (".mat", ".mp4"))
    excerpts = read_outside(data, classes)
    if settings.public:
        found += find_public(data, excerpts, classes, settings.leave_out, choose)
    if not found:
        raise SkyfuseError(f"No labelled recordings. See {data / 'own' / 'README.md'}.")
    table = describe(found, data, cache, trusted)
    keep_field_out(table, excerpts, data, cache)

    public, own = table[table.origin != "own"], table[table.origin == "own"]
    # The few outside recordings are all needed for training.
    watching = choose_validation(public[public.origin != OUTSIDE], settings.validation_share)
    public = public.assign(validation=watching.reindex(public.index, fill_value=False))
    folds = sorted(public.fold.unique()) or list(range(settings.folds))
    if len(own):
        own = _place_own(own, public, folds, settings.validation_share)
    table = pd.concat([public, own])

    counts = table.groupby(["origin", "sensor", "label"]).agg(
        recordings=("recording", "size"), scenes=("scene", "nunique"), folds=("fold", "nunique")
    )
    kind = "simulated recordings" if table.simulated.any() else "recordings"
    print(f"Found {len(table)} {kind}:\n{counts.to_string()}")
    check_enough_scenes(table, folds)
    return table[list(COLUMNS)].astype(COLUMNS).reset_index(drop=True)


def describe(
    found: Sequence[tuple[Entry, Path]], data: Path, cache: Path, trusted: Container[str] = ()
) -> pd.DataFrame:
    """What is declared about each recording, beside what decoding it shows."""
    probes = probe_all([(path, entry.sensor) for entry, path in found], cache, trusted)
    simulated = (data / "raw" / SIMULATED_MARK).exists()
    rows = []
    for (entry, path), probe in zip(found, probes, strict=True):
        name = PurePosixPath(path.relative_to(data).as_posix())
        is_own = name.is_relative_to(OWN)
        for note in probe.notes:
            print(f"{name}: {note}")
        row = asdict(entry) | vars(probe)
        if probe.sensor in CAMERAS:
            row["sensor"] = entry.sensor or camera_suggested(name) or probe.sensor
        boxes = boxes_beside(path) if probe.sensor in CAMERAS else None
        row["boxes"] = boxes.relative_to(data).as_posix() if boxes else ""
        row["path"] = str(name)
        row["origin"] = "own" if is_own else OUTSIDE if name.parts[1] == OUTSIDE else "catalogue"
        row["simulated"] = simulated and not is_own
        rows.append(row)
    return pd.DataFrame(rows).sort_values(["origin", "recording"], ignore_index=True)


def _place_own(
    own: pd.DataFrame, public: pd.DataFrame, folds: Sequence[int], validation_share: float
) -> pd.DataFrame:
    """Scenes, folds and validation flags for own recordings, fitted around the public ones."""
    _check_labels(pd.concat([public, own]))
    own = own.assign(scene=group_scenes(own))
    places = _places_of_copies(own, public)
    copies = own.loc[places.index].assign(**places)
    rest = own.drop(places.index)
    # What was recorded beside a copy follows it, so that the two never face each other in a test.
    followed = places.fold.groupby(own.scene).agg(lambda folds: folds.mode()[0])
    rest = rest.assign(fold=rest.scene.map(followed).fillna(rest.fold).astype(int))

    rest = rest.assign(fold=assign_folds(rest, folds))
    rest = rest.assign(validation=choose_validation(rest, validation_share))
    return pd.concat([copies, rest]).sort_index()


def _places_of_copies(own: pd.DataFrame, public: pd.DataFrame) -> pd.DataFrame:
    """A copy of a public recording, and whatever it cannot be parted from, goes where that is."""
    originals = public_originals(own, public)
    units = linked(own, INSEPARABLE)
    places = public.loc[originals, ["scene", "fold", "validation"]].set_axis(originals.index)
    by_unit = places.groupby(units)
    torn = by_unit[["fold", "validation"]].nunique().max(axis=1) > 1
    raise_if_any(
        "These belong together, but copy public recordings that are kept apart. Remove the "
        "copies, or set ingest.public to false:",
        [", ".join(own.recording[units == unit]) for unit in torn.index[torn]],
    )
    units = units[units.isin(torn.index)]
    return by_unit.first().loc[units].set_axis(units.index)


def _check_labels(table: pd.DataFrame) -> None:
    faults = [
        f"{what}: " + ", ".join(rows.recording + " (" + rows.label + ")")
        for column, what in (("content", "identical content"), ("event", "one event"))
        for _, rows in table[table[column] != ""].groupby(column)
        if rows.label.nunique() > 1 and (rows.origin == "own").any()
    ]
    raise_if_any("These recordings must have the same label:", faults)
