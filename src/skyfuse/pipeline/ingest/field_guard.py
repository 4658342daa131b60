"""Stops a run in which a field recording would reach training, under whatever name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.files import atomic, code_digest, digest
from skyfuse.labels.faults import raise_if_any
from skyfuse.pipeline.corpus.outside import FIELD, Excerpt
from skyfuse.pipeline.ingest.fingerprint import Originals
from skyfuse.pipeline.ingest.probe import Probe, try_probes
from skyfuse.pipeline.ingest.public import published_checksums
from skyfuse.pipeline.ingest.resemblance import distances
from skyfuse.pipeline.ingest.scenes import COPY_DISTANCE
from skyfuse.pipeline.libraries import versions
from skyfuse.vocabulary import CAMERAS

CODE = ("read/*.py", "pipeline/ingest/fingerprint.py")
SAME_LENGTH_S = 0.25
"""Empty skies and plain hiss all resemble one another, so a copy must also last as long."""


def keep_field_out(
    table: pd.DataFrame, excerpts: Sequence[Excerpt], data: Path, cache: Path
) -> None:
    """A copy is known by its bytes or its original's, its samples, or its backdrop or timbre.

    A piece of one is known by a moment that the two share.
    """
    field = [each for each in excerpts if each.use == FIELD]
    names = {each.sha256: each.path for each in field if each.sha256}
    files = [(data / "raw" / each.path, each.entry.sensor) for each in field]
    # One that is missing or unreadable is the field stage's to report.
    probed = pd.DataFrame(
        vars(probe) | {"path": each.path, "label": ""}
        for each, probe in zip(field, try_probes(files, cache), strict=True)
        if isinstance(probe, Probe)
    )
    copied: dict[int, str] = {}
    for each in probed.itertuples():
        names |= {each.sha256: each.path, each.content: each.path}
        sensors = CAMERAS if each.sensor in CAMERAS else (each.sensor,)
        rows = table[table.sensor.isin(sensors) & table.signature.map(bool)].assign(label="")
        rows = rows[np.abs(rows.duration_s - each.duration_s) <= SAME_LENGTH_S]
        if len(rows):
            near = distances(each.sensor, rows, probed.loc[[each.Index]])[:, 0] < COPY_DISTANCE
            copied |= dict.fromkeys(rows.index[near], each.path)
    for column in ("sha256", "content"):
        copied |= table[column].map(names).dropna().to_dict()
    faults = {row: f"is a copy of {name}" for row, name in copied.items()}
    # The published recordings are known to hold none.
    rest = table[~table.sha256.isin(published_checksums(data, ("",)))].drop(
        list(copied), errors="ignore"
    )
    for sensors in (CAMERAS, ("audio",)) if len(probed) else ():
        originals, rows = (each[each.sensor.isin(sensors)] for each in (probed, rest))
        if len(originals):
            pieces = _pieces(rows, originals, data, cache)
            faults |= {row: f"holds a piece of {name}" for row, name in pieces.items() if name}
    raise_if_any(
        "Field recordings are only ever scored. Remove these from what is trained on:",
        [f"{table.path[row]} {fault}" for row, fault in sorted(faults.items())],
    )


def _pieces(rows: pd.DataFrame, originals: pd.DataFrame, data: Path, cache: Path) -> dict[int, str]:
    """For each row, the original that it shares a moment with, or ""."""
    names = {data / "raw" / name: name for name in originals.path}
    known = digest(code_digest(*CODE), versions(), list(originals.path), list(originals.sha256))
    index, found = None, {}
    for row in rows.itertuples():
        if not (verdict := cache / "field" / digest(known, row.sha256)).exists():
            index = index or Originals(list(names), is_sound=row.sensor == "audio")
            original = index.found_in(data / row.path)
            with atomic(verdict) as partial:
                partial.write_text(names[original] if original else "", "utf-8")
        found[row.Index] = verdict.read_text("utf-8")
    return found
