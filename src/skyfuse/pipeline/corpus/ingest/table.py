"""Reads a table as we write it or as a spreadsheet saves it."""

import csv
import io
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

import charset_normalizer

from skyfuse.pipeline.corpus.ingest.faults import raise_if_any
from skyfuse.vocabulary import SkyfuseError

Row = TypeVar("Row")


def parse_table(
    path: Path, known: Sequence[str], parse: Callable[[dict[str, str]], Row]
) -> list[Row]:
    """The first `known` heading is required. Every row that raises ValueError is named at once."""
    parsed, faults = [], []
    for number, headings, cells in _rows(path, known):
        try:
            if any(cells[len(headings) :]):
                raise ValueError("more cells than there are headings")
            parsed.append(parse(dict(zip(headings, cells, strict=False))))
        except ValueError as error:
            faults.append(f"row {number}: {error}")
    raise_if_any(f"{path} needs correcting:", faults)
    return parsed


def _rows(path: Path, known: Sequence[str]) -> list[tuple[int, list[str], list[str]]]:
    """The filled rows under the heading row, numbered as a spreadsheet shows them."""
    if not path.is_file():
        raise SkyfuseError(f"{path} is missing")
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, threshold=1, cp_isolation=encodings).best()
    for delimiter in ",;\t|":
        lines = io.StringIO(str(text or ""), newline=None)
        try:
            table = [
                [cell.strip() for cell in row]
                for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            ]
        except csv.Error as error:
            raise SkyfuseError(f"{path} is not a CSV table: {error}") from error
        for top, row in enumerate(table, 1):
            headings = [cell.casefold() for cell in row]
            if known[0] in headings and len(set(headings) & set(known)) > 1:
                _check_headings(path, headings, known)
                return [
                    (number, headings, cells)
                    for number, cells in enumerate(table[top:], top + 1)
                    if any(cells) and cells != row
                ]
    raise SkyfuseError(
        f"{path} is not a CSV table with a heading row that holds {known[0]!r} and at least one "
        f"of: {', '.join(known[1:])}"
    )


def _check_headings(path: Path, headings: list[str], known: Sequence[str]) -> None:
    twice = [name for name in known if headings.count(name) > 1]
    raise_if_any(f"{path} has more than one column named:", twice)
    # Other columns are the user's notes, but a misspelt `scene` would silently lose its scenes.
    absent = [name for name in known if name not in headings]
    misspelt = [
        f"column {heading!r} is not read; did you mean {meant!r}?"
        for heading in headings
        for meant in get_close_matches(heading, absent, n=1, cutoff=0.8)
    ]
    raise_if_any(f"{path} needs a column renamed:", misspelt)
