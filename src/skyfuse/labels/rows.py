"""The rows of a label file, whether its own program saved it or a spreadsheet did."""

import csv
from collections.abc import Iterable

from skyfuse.labels.text import number

Rows = list[tuple[int, list[str]]]
"""The cells of each line that has any, after its number."""


def rows_of(text: str) -> Rows:
    lines = text.replace("\0", "").splitlines()
    filled = [line for line in lines if line.strip()]

    def parts_most(mark: str) -> bool:
        return 2 * sum(mark in line for line in filled) >= len(filled)

    # Commas come late, since they may be decimal.
    delimiter = next(filter(parts_most, "\t;,"), " ")
    rows = (
        [
            cell.strip()
            for cell in next(
                csv.reader([line[:9999]], delimiter=delimiter, skipinitialspace=True), []
            )
        ]
        for line in lines
    )
    return [(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]


def with_numbers(rows: Rows) -> Rows:
    """Less titles and headings."""
    return [(line, cells) for line, cells in rows if numbers_in(cells)]


def numbers_in(cells: Iterable[str]) -> list[float]:
    found = []
    for cell in cells:
        try:
            found.append(number(cell))
        except ValueError:
            continue
    return found
