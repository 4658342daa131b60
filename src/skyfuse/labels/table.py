"""Reads a table as we write it or as a spreadsheet saves it."""

import csv
import io
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from skyfuse.labels.faults import parse_each, raise_if_any
from skyfuse.labels.text import read_text
from skyfuse.vocabulary import SkyfuseError

Row = TypeVar("Row")


def parse_table(
    path: Path, known: Sequence[str], parse: Callable[[dict[str, str]], Row]
) -> list[Row]:
    """The first `known` heading is required. Every row that raises ValueError is named at once."""

    def by_heading(row: tuple[list[str], list[str]]) -> Row:
        headings, cells = row
        if any(cells[len(headings) :]):
            raise ValueError("more cells than there are headings")
        return parse(dict(zip(headings, cells, strict=False)))

    return parse_each(path, _rows(path, known), by_heading, "row")


def _rows(path: Path, known: Sequence[str]) -> list[tuple[int, tuple[list[str], list[str]]]]:
    """The filled rows under the heading row, numbered as a spreadsheet shows them."""
    if not path.is_file():
        raise SkyfuseError(f"{path} is missing")
    text = read_text(path)
    for delimiter in ",;\t|":
        lines = io.StringIO(text, newline=None)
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
                    (number, (headings, cells))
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
