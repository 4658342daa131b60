"""Time spans, and Audacity's labels, which hold them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from skyfuse.labels.faults import parse_each
from skyfuse.labels.rows import rows_of, with_numbers
from skyfuse.labels.text import number, read_text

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
        return span_of(number(start), number(end), name(_CONFIDENCE.sub("", text)))

    rows = with_numbers(rows_of(read_text(path)))
    # A backslash starts the frequencies of the label above it.
    return parse_each(path, [(line, cells) for line, cells in rows if cells[0] != "\\"], parse)


def audacity_text(spans: list[Span]) -> str:
    return "".join(f"{start_s:.6f}\t{end_s:.6f}\t{label}\n" for start_s, end_s, label in spans)


def span_of(start_s: float, end_s: float, label: str) -> Span:
    if end_s < max(start_s, 0):
        raise ValueError("it ends before it starts")
    return Span(max(start_s, 0), end_s, label)
