"""The manifest: a row for each recording, with its scene, fold and validation flag."""

from pathlib import Path

import pandas as pd

OUTSIDE = "outside"
"""The origin of recordings from other people's cameras and microphones, and their folder."""
SIMULATED_MARK = "SIMULATED.txt"
"""In data/raw, it says that the recordings there are simulated."""
COLUMNS = {
    "recording": str,
    "path": str,
    "origin": str,
    "sensor": str,
    "label": str,
    "scene": str,
    "fold": int,
    "validation": bool,
    "distance": str,
    "event": str,
    "sha256": str,
    "content": str,
    "boxes": str,
    "duration_s": float,
    "width": int,
    "height": int,
    "still": bool,
    "simulated": bool,
}


def write_manifest(manifest: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    manifest.to_csv(path, index=False, lineterminator="\n")


def read_manifest(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=COLUMNS, keep_default_na=False)


def without_outside(table: pd.DataFrame) -> pd.DataFrame:
    """The catalogue is the benchmark, so outside recordings are reported beside it."""
    return table[table.origin != OUTSIDE]
