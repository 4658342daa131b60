"""Scenes for own recordings: declared ones are kept, the rest are grouped by resemblance."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from skyfuse.labels.names import cut_from
from skyfuse.pipeline.ingest.own import OWN
from skyfuse.pipeline.ingest.resemblance import distances, seams

# Recordings that share any of these are never parted, by a fold or by validation.
INSEPARABLE = ("sha256", "content", "event")
# A copy in another codec or size lies this near, where a scene reaches to 1.
COPY_DISTANCE = 0.25


def linked(
    table: pd.DataFrame, columns: Iterable[str], pairs: Iterable[tuple[int, int]] = ()
) -> pd.Series:
    """A group for each row: rows that are paired, or share a filled column, are in one."""
    groups = DisjointSet(table.index)
    for column in columns:
        first: dict[str, int] = {}
        for row, value in table[column].items():
            if value:
                groups.merge(first.setdefault(value, row), row)
    for a, b in pairs:
        groups.merge(a, b)
    return pd.Series([groups[row] for row in table.index], table.index, int)


def group_scenes(own: pd.DataFrame) -> pd.Series:
    """Each recording's scene, named after the first declared scene or recording in it."""
    pairs = []
    for sensor, rows in own.groupby("sensor"):
        apart = np.minimum(distances(sensor, rows, rows), seams(sensor, rows))
        declared = (rows.scene != "").to_numpy()
        for index in np.flatnonzero(~declared):
            alike = apart[index] < 1
            matches = list(np.flatnonzero(alike & ~declared))
            if (alike & declared).any():
                matches.append(np.where(declared, apart[index], np.inf).argmin())
            pairs += [(rows.index[index], rows.index[match]) for match in matches]
    sources = own.recording.map(cut_from).where(own.scene == "", "")
    groups = linked(own.assign(source=sources), ("scene", "source", *INSEPARABLE), pairs)
    declared_name = own.scene.where(own.scene != "").groupby(groups).transform("first")
    first = own.recording.groupby(groups).transform("first").str.removeprefix(OWN)
    return declared_name.fillna(f"{OWN}like " + first)


def public_originals(own: pd.DataFrame, public: pd.DataFrame) -> pd.Series:
    """For each own recording that copies a public one, exactly or re-encoded, that one's row."""
    originals: dict[int, int] = {}
    for sensor, rows in own.groupby("sensor"):
        candidates = public[public.sensor == sensor]
        if len(candidates):
            apart = distances(sensor, rows, candidates)
            near = apart.min(axis=1) < COPY_DISTANCE
            nearest = candidates.index[apart.argmin(axis=1)]
            originals |= dict(zip(rows.index[near], nearest[near], strict=True))
    for column in ("content", "sha256"):
        known = dict(zip(public[column], public.index, strict=True))
        originals |= {row: known[value] for row, value in own[column].items() if value in known}
    return pd.Series(originals, dtype=int)
