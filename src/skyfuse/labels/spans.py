"""Time spans, as Audacity exports its labels and as Raven saves a selection table."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from skyfuse.labels.faults import parse_each
from skyfuse.labels.text import number, read_text

_BEGIN, _END, _OFFSET, _FILE = "begin time (s)", "end time (s)", "file offset (s)", "begin file"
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
    def parse(line: str) -> Span:
        start, end, text, *_ = *line.split("\t"), "", ""
        return _span(number(start), number(end), name(_CONFIDENCE.sub("", text.strip())))

    lines = enumerate(read_text(path).splitlines(), 1)
    # A backslash starts the frequencies of the label above it.
    return parse_each(path, [each for each in lines if each[1].strip()[:1] not in "\\"], parse)


def read_raven(path: Path, name: Namer, recording: Path) -> list[Span]:
    """A table may cover a sequence of files, and lists a selection once for each view."""
    text = io.StringIO(read_text(path).strip(), newline=None)
    delimiter = "\t" if "\t" in text.getvalue() else ","
    headings, *rows = ([c.strip() for c in row] for row in csv.reader(text, delimiter=delimiter))
    table = [dict(zip(map(str.casefold, headings), row, strict=False)) for row in rows]
    several = len({row.get(_FILE) for row in table if any(row.values())}) > 1

    def parse(row: dict[str, str]) -> Span:
        if several and _OFFSET not in row:
            raise ValueError("the table covers several files, so it needs File Offset (s)")
        begin_s, end_s = (number(row.get(column, "")) for column in (_BEGIN, _END))
        start_s = number(row[_OFFSET]) if _OFFSET in row else begin_s
        label = name(next((row[column] for column in _NAMING if row.get(column)), ""))
        return _span(start_s, start_s + end_s - begin_s, label)

    own = [
        (line, row)
        for line, row in enumerate(table, 2)
        if any(row.values()) and not (several and row.get(_FILE) != recording.name)
    ]
    return list(dict.fromkeys(parse_each(path, own, parse)))


def audacity_text(spans: list[Span]) -> str:
    return "".join(f"{start_s:.6f}\t{end_s:.6f}\t{label}\n" for start_s, end_s, label in spans)


def _span(start_s: float, end_s: float, label: str) -> Span:
    if end_s < max(start_s, 0):
        raise ValueError("it ends before it starts")
    return Span(max(start_s, 0), end_s, label)
