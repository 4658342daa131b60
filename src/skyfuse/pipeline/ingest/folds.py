"""Folds for own scenes, and a check that they allow an honest test."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from skyfuse.labels.catalogue import NO_FOLD
from skyfuse.labels.faults import raise_if_any


def assign_folds(own: pd.DataFrame, folds: Sequence[int]) -> pd.Series:
    """Keep the folds that are given, and deal out the other scenes so that each class spreads."""
    given = own[own.fold != NO_FOLD].groupby("scene").fold.unique()
    raise_if_any(
        f"Each scene must lie in one of the folds {', '.join(map(str, folds))}:",
        [
            f"{scene} is given fold {' and '.join(map(str, sorted(values)))}"
            for scene, values in given.items()
            if len(values) > 1 or values[0] not in folds
        ],
    )
    # A cell is a sensor and a label.
    cells = {
        scene: Counter(zip(rows.sensor, rows.label, strict=True))
        for scene, rows in own.groupby("scene")
    }
    scenes_of = Counter(cell for scene in cells.values() for cell in scene)
    held: dict[int, Counter] = {fold: Counter() for fold in folds}

    def urgency(scene: str) -> tuple[bool, int, int]:
        rarest = min(scenes_of[cell] for cell in cells[scene])
        return scene not in given, rarest, -cells[scene].total()

    def crowding(scene: str, fold: int) -> tuple[float, int, int]:
        there = [cell for cell in cells[scene] if held[fold][cell]]
        return (
            sum(1 / scenes_of[cell] ** 2 for cell in there),
            sum(held[fold][cell] for cell in there),
            held[fold].total(),
        )

    fold_of = {}
    for scene in sorted(cells, key=urgency):
        choices = given.get(scene, folds)
        fold_of[scene] = min(choices, key=lambda fold: crowding(scene, fold))
        held[fold_of[scene]] += cells[scene]
    return own.scene.map(fold_of)


def check_enough_scenes(table: pd.DataFrame, folds: Sequence[int]) -> None:
    """Whatever is tested must be learnt from another fold, and no fold may be empty."""
    faults = [
        f"{sensor} {label}: every recording is in {', '.join(rows.scene.unique())}, in one fold. "
        f"Add {sensor} recordings of this class from another place or day."
        for (sensor, label), rows in table.groupby(["sensor", "label"])
        if rows.fold.nunique() < 2 and (rows.origin == "own").any()
    ]
    if (filled := table.fold.nunique()) < len(folds):
        faults.append(
            f"The scenes fill {filled} of {len(folds)} folds. Add recordings from "
            f"{len(folds) - filled} more scene(s), or lower ingest.folds (to 2 at least)."
        )
    raise_if_any(
        "Too few scenes for an honest test. Recordings that share a backdrop, a sound source or "
        "a subfolder are one scene; if yours do differ, give each scene a subfolder of its own.",
        faults,
    )
