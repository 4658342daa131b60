"""Raven's selection tables. One may cover a sequence of files."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from skyfuse.labels.faults import parse_each
from skyfuse.labels.rows import numbers_in, rows_of, with_numbers
from skyfuse.labels.spans import Namer, Span, span_of
from skyfuse.labels.text import number, read_text
from skyfuse.vocabulary import BACKGROUND, UNSURE

_BEGIN, _END, _OFFSET = "begin time (s)", "end time (s)", "file offset (s)"
_NAMING = ("annotation", "label", "class", "species", "common name", "type", "tags")
Row = dict[str, str]


def is_ravens_heading(cells: list[str]) -> bool:
    return _BEGIN in map(str.casefold, cells)


def recordings_in_raven(path: Path, beside: Sequence[Path], namesakes: list[Path]) -> list[Path]:
    """Those that it lists. A table of one file, which has been renamed, goes by its own name."""
    rows = [row for _, row in _table(path)]
    files = set(map(_file, rows))
    listed = [each for each in beside if each.stem in files]
    return listed or ([] if _is_of_a_sequence(rows) else namesakes)


def read_raven(path: Path, name: Namer, recording: Path) -> list[Span]:
    """A selection is listed once for each view."""
    table = _table(path)
    rows = [row for _, row in table]
    several, columns = _is_of_a_sequence(rows), _naming_columns(rows, name)

    def parse(row: Row) -> Span:
        if several and _OFFSET not in row:
            raise ValueError("the table covers several files, so it needs File Offset (s)")
        begin_s, end_s = (number(row.get(column, "")) for column in (_BEGIN, _END))
        start_s = number(row[_OFFSET]) if _OFFSET in row else begin_s
        label = name(next((row[column] for column in columns if row.get(column)), ""))
        return span_of(start_s, start_s + end_s - begin_s, label)

    own = [(line, row) for line, row in table if not several or _file(row) == recording.stem]
    return list(dict.fromkeys(parse_each(path, own, parse)))


def _table(path: Path) -> list[tuple[int, Row]]:
    rows = rows_of(read_text(path))
    top, headings = next((n, cells) for n, cells in rows if is_ravens_heading(cells))
    return [
        (line, dict(zip(map(str.casefold, headings), cells, strict=False)))
        for line, cells in with_numbers(rows)
        if line > top
    ]


def _file(row: Row) -> str:
    """Less its extension, since recordings get converted."""
    return PureWindowsPath(row.get("begin file") or row.get("begin path", "")).stem


def _is_of_a_sequence(rows: list[Row]) -> bool:
    """Begin times count from the start of the first file, and offsets from that of their own."""
    times_s = (numbers_in([row.get(_BEGIN, ""), row.get(_OFFSET, "")]) for row in rows)
    is_later = any(len(pair) == 2 and pair[0] - pair[1] > 0.1 for pair in times_s)
    return is_later or len(set(map(_file, rows))) > 1


def _naming_columns(rows: list[Row], name: Namer) -> list[str]:
    """Users name this column themselves, so any in which a target is named follows the usual."""

    def flies(text: str) -> bool:
        try:
            return name(text) not in ("", BACKGROUND, UNSURE)
        except ValueError:
            return False

    words = dict.fromkeys(cell for row in rows for cell in row.items() if cell[1][:1].isalpha())
    return list(dict.fromkeys([*_NAMING, *(column for column, text in words if flies(text))]))
