"""Which recordings of each fold watch the training instead of taking part in it."""

import hashlib
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from skyfuse.pipeline.ingest.scenes import INSEPARABLE, linked

CELL = ["fold", "sensor", "label"]


def choose_validation(table: pd.DataFrame, share: float) -> pd.Series:
    """About `share` of each sensor and label in each fold, never the last that is left."""
    units = linked(table, INSEPARABLE)
    members = units.groupby(units).groups
    cell_of = dict(zip(table.index, table[CELL].itertuples(index=False), strict=True))
    left = Counter(cell_of.values())
    chosen: set[int] = set()

    def take(row: int) -> bool:
        unit = members[units[row]]
        needed = Counter(cell_of[member] for member in unit)
        if row in chosen or any(left[cell] <= count for cell, count in needed.items()):
            return False
        left.subtract(needed)
        chosen.update(unit)
        return True

    for _, fold in table.groupby("fold"):
        taken = [take(row) for _, cell in fold.groupby(CELL) for row in _wanted(cell, share)]
        if share and not any(taken):
            # In a small corpus every share rounds to nothing; the fullest cell spares one.
            any(take(row) for row in sorted(fold.index, key=lambda r: (-left[cell_of[r]], -r)))
    return pd.Series(table.index.isin(chosen), table.index)


def _wanted(cell: pd.DataFrame, share: float) -> Iterator[int]:
    scenes = cell.sort_values("recording").groupby("scene").groups
    if len(scenes) * share < 1:
        # No scene can be spared. Neighbouring clips are most alike, so a block is taken.
        for rows in scenes.values():
            yield from rows[len(rows) - round(share * len(rows)) :]
        return
    room = round(share * len(cell))
    for scene in sorted(scenes, key=lambda name: hashlib.sha256(name.encode()).digest()):
        if len(scenes[scene]) <= room:
            room -= len(scenes[scene])
            yield from scenes[scene]
