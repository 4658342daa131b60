"""Reads, writes and hands on the plain files between stages."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import pandas as pd


def read_table(path: Path) -> pd.DataFrame:
    """Only an empty cell is missing: a class may be called NA, or 747."""
    words = dict.fromkeys(("label", "answer"), str)
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=words)


def write_table(table: pd.DataFrame, path: Path, float_format: str | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, float_format=float_format, lineterminator="\n")


def copy_files(paths: Iterable[Path], out: Path) -> None:
    """Files and folders, without their modes: DVC makes what it has cached read-only."""
    out.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if path.is_dir():
            copy_files(path.iterdir(), out / path.name)
        else:
            shutil.copyfile(path, out / path.name)
