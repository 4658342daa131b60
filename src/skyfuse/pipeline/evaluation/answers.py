"""A table of answers has a row for each recording, event or control that was judged."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skyfuse.output.text import spreadsheet_cell
from skyfuse.pipeline.corpus.tables import write_table
from skyfuse.vocabulary import DRONE

PRODUCT, ALONE, SUBSET = "product", "alone", "subset"
UNINFORMATIVE, STATIC, LONG, TRACKED = "uninformative", "static", "long", "tracked"
BESIDE, FAINT, NO_DRONE = "beside", "faint", "no_drone"
"""Kinds of row beside those of events: the controls that the events' figures are set against."""
Row = dict[str, Any]


def row(label: str, answer: str, shares: dict[str, float], segments: Sequence[str] = ()) -> Row:
    """`segments` has the label of each."""
    found = {"label": label, "answer": answer, "confidence": shares[answer]}
    found |= {"segments": len(segments), "drone_segments": segments.count(DRONE)}
    return found | {f"p_{name}": share for name, share in shares.items()}


def likeliest_row(label: str, probabilities: np.ndarray, classes: list[str]) -> Row:
    """For a baseline, which has no segments."""
    shares = dict(zip(classes, probabilities, strict=True))
    return row(label, classes[probabilities.argmax()], shares)


def write_answers(table: pd.DataFrame, columns: list[str], path: Path) -> None:
    """Some columns and the probabilities, for a spreadsheet, in the order of the names."""
    shown = table[columns].join(table.filter(regex="^p_")).round(4)
    shown = shown.map(lambda cell: spreadsheet_cell(cell) if isinstance(cell, str) else cell)
    write_table(shown.sort_values("name", kind="stable"), path, "%.5g")
