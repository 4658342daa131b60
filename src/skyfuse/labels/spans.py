"""Time spans, as Audacity exports its labels and as Raven saves a selection table."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from skyfuse.labels.faults import parse_each
from skyfuse.labels.rows import rows_of, with_numbers
from skyfuse.labels.text import number, read_text

BEGIN, _END, _OFFSET, _FILE = "begin time (s)", "end time (s)", "file offset (s)", "begin file"
_NAMING = ("annotation", "label", "class", "species", "common name", "type", "tags")
"""Raven's users name this column themselves."""
_CONFIDENCE = re.compile(r"\s+[01][.,]\d+$")
Namer = Callable[[str], str]
"""Gives the class that some text names, or raises ValueError. Empty text stays empty."""


class Span(NamedTuple):
    start_s: float
    end_s: float
    label: str


def read_audacity(path: Path, name: Namer) -> list[Span]:
    def parse(cells: list[str]) -> Span:
        start, end, text, *_ = *cells, "", ""
        return _span(number(start), number(end), name(_CONFIDENCE.sub("", text)))

    rows = with_numbers(rows_of(read_text(path)))
    # A backslash starts the frequencies of the label above it.
    return parse_each(path, [(line, cells) for line, cells in rows if cells[0] != "\\"], parse)


def read_raven(path: Path, name: Namer, recording: Path) -> list[Span]:
    """A table may cover a sequence of files, and lists a selection once for each view."""
    rows = rows_of(read_text(path))
    top, headings = next((n, cells) for n, cells in rows if BEGIN in map(str.casefold, cells))
    table = [
        (line, dict(zip(map(str.casefold, headings), cells, strict=False)))
        for line, cells in with_numbers(rows)
        if line > top
    ]
    several = len({row.get(_FILE) for _, row in table}) > 1

    def parse(row: dict[str, str]) -> Span:
        if several and _OFFSET not in row:
            raise ValueError("the table covers several files, so it needs File Offset (s)")
        begin_s, end_s = (number(row.get(column, "")) for column in (BEGIN, _END))
        start_s = number(row[_OFFSET]) if _OFFSET in row else begin_s
        label = name(next((row[column] for column in _NAMING if row.get(column)), ""))
        return _span(start_s, start_s + end_s - begin_s, label)

    own = [(line, row) for line, row in table if not several or row.get(_FILE) == recording.name]
    return list(dict.fromkeys(parse_each(path, own, parse)))


def audacity_text(spans: list[Span]) -> str:
    return "".join(f"{start_s:.6f}\t{end_s:.6f}\t{label}\n" for start_s, end_s, label in spans)


def _span(start_s: float, end_s: float, label: str) -> Span:
    if end_s < max(start_s, 0):
        raise ValueError("it ends before it starts")
    return Span(max(start_s, 0), end_s, label)
