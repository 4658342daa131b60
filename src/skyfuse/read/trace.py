"""Reads a radar return saved as text: a phase trace, or columns of I and Q."""

import codecs
import re
from array import array
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from skyfuse.read import limits
from skyfuse.read.cutoff import cut_off
from skyfuse.read.lookalikes import NotRadar, check_is_radar, is_counted
from skyfuse.read.radar import Stored, columns_of, even_step
from skyfuse.read.radar_names import clock_unit_s, i_and_q, stated_rate, statements
from skyfuse.vocabulary import RecordingError

_MAX_TITLE_LINES = 20
_MIN_VALUES = 8
_MAX_COLUMNS = 3
_LONGEST_ROW = 200
"""In characters. A longer last line holds the whole trace."""
_SAMPLED_LINES = 200
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.I)
_PADDING = " \t\xa0\u202f\u200b\ufeff\x1a\"',;|°"
# A spreadsheet's error, such as #N/A, is a missing value and not a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]$)|%|//")


Rows = Iterator[tuple[int, list[str]]]
"""The cells of each line, after its number."""


def _lines(data: bytes) -> Iterator[str]:
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return TextIOWrapper(BytesIO(data), "utf-16" if utf16 else "utf-8-sig", errors="replace")


def is_trace(start: bytes) -> bool:
    """Whether a file's first bytes are mostly numbers, in a few columns or in one row."""
    rows = [cells for _, cells in _rows(start)[1]]
    numbers = sum(map(_is_numbers, rows))
    return numbers >= _MIN_VALUES and numbers > len(rows) / 2


def is_log(start: bytes) -> bool:
    """Whether the first lines show other numbers than radar's, or times far too slow for it."""
    try:
        stored = _opening(start)
        columns, stated = columns_of(stored)
        check_is_radar(columns, stored.names, rate := stated_rate(stated))
    except (RecordingError, LookupError, ValueError) as error:
        return isinstance(error, NotRadar)
    return rate is not None and rate < limits.MIN_RADAR_HZ / 5


def is_clock(start: bytes) -> bool:
    """Whether the first lines count, as the times of a video's frames do.

    Rising alone is no sign: so does the phase of a target that flies.
    """
    try:
        (series,), _ = columns_of(_opening(start))
        return is_counted(series)
    except (RecordingError, LookupError, ValueError):
        return False


def _opening(start: bytes) -> Stored:
    return _parse(start.rpartition(b"\n")[0] + b"\n")


def read_trace(path: Path) -> Stored:
    """The values, and what the titles and comments above them say of the rate."""
    limits.check_bytes(path.stat().st_size, limits.MAX_TEXT_BYTES)
    data = path.read_bytes()
    limits.check_steps(max(map(data.count, (b"\n", b"\r"))) - _MAX_TITLE_LINES)
    return _parse(data)


def _parse(data: bytes) -> Stored:
    titles, rows = _rows(data)
    first = list(islice(rows, _SAMPLED_LINES))
    width, values = len(first[len(first) // 2][1]), array("d")
    decimals, last = set[int](), None
    for line, cells in chain(first, rows):
        if len(cells) == width and _is_numbers(cells):
            limits.check_steps(len(values) // width)
            numbers = [cell.replace(",", ".") for cell in cells]
            values.extend(map(float, numbers))
            if last is not None:
                decimals.add(last)
            last = len(numbers[-1].partition(".")[2])
        elif values or line > _MAX_TITLE_LINES:
            wanted = "one number" if width == 1 else f"{width} numbers"
            raise RecordingError(
                f"line {line} holds {' '.join(cells)[:40]!r}, but this trace has {wanted} a line"
            )
    # A program writes every value with the same digits, so a shorter last one was cut.
    if data.rstrip(b"\0")[-1:].isdigit() and len(decimals) == 1 and (last or 0) < min(decimals):
        raise cut_off(f"it ends in the middle of value {len(values) // width}")
    stated = {name: rate for title in titles for name, rate in statements(title).items()}
    table = np.frombuffer(values).reshape(-1, width)
    if width > 1 and len(bad := np.flatnonzero(~np.isfinite(table).all(axis=1))):
        raise RecordingError(f"time step {bad[0] + 1} is not a finite number")
    names = _names(titles)
    # The last title names the columns, unless it is a sentence or has a number in it.
    last_title = _title_cells(titles[-1]) if titles and not re.search(r"\W\d", titles[-1]) else []
    return _by_names(table, names or (last_title if len(last_title) <= width + 2 else []), stated)


def _by_names(table: np.ndarray, names: list[str], stated: dict[str, float]) -> Stored:
    """Unnamed columns are told apart as an array's are."""
    if len(names) > table.shape[1] and i_and_q(names[-2:]):
        raise RecordingError(f"its columns are titled {', '.join(names)}, but one has no values")
    if len(names) != table.shape[1] or len(names) == 1:
        return Stored(table, stated, names)
    columns = list(range(len(names)))
    for column, name in enumerate(names):
        if (unit_s := clock_unit_s(name)) and (step := even_step(table[:, column])):
            stated = stated or {"time step": step * unit_s}
            columns.remove(column)
            break
    if parts := i_and_q([names[column] for column in columns[-2:]]):
        columns[-2:] = map(names.index, parts)
    elif len(columns) == 1 and i_and_q([names[columns[0]], "Q"]):
        raise RecordingError("it has a column of I, but none of Q")
    return Stored(table[:, columns], stated, [names[column] for column in columns])


def _is_numbers(cells: list[str]) -> bool:
    return 0 < len(cells) <= _MAX_COLUMNS and all(map(_NUMBER.fullmatch, cells))


def _names(titles: list[str]) -> list[str]:
    """Of the columns, from the last title that names one. A row of units may follow it."""
    for names in map(_title_cells, reversed(titles)):
        if any(map(clock_unit_s, names)) or i_and_q(names[-2:]) or i_and_q(names[:2]):
            return names
    return []


def _title_cells(title: str) -> list[str]:
    title = title.lstrip("#%/ ")
    cells = re.split(r"[,;\t]" if re.search(r"[,;\t]", title) else r"\s+(?![(\[])", title)
    return [cell.strip(_PADDING) for cell in cells]


def _rows(data: bytes) -> tuple[list[str], Rows]:
    """The lines above the numbers, and every line but comments. The first ones set the form."""
    lines = (line.replace("\u2212", "-").strip(_PADDING + "\n") for line in _lines(data))
    filled = ((number, line) for number, line in enumerate(lines, 1) if line)
    head = list(islice(filled, _SAMPLED_LINES))
    titles = [line for _, line in takewhile(lambda each: not _NUMBER.match(each[1]), head)]
    head = [each for each in head if not _COMMENT.match(each[1])]
    if len(head) - 1 <= len(titles) and head and len(head[-1][1]) > _LONGEST_ROW:
        number, row = head[-1]
        return titles, ((number, [cell]) for cell in _cells(row))
    rows = chain(head, (each for each in filled if not _COMMENT.match(each[1])))
    # "12,5" is one number, unless the titles or a sign say that it is two.
    lone = sum(bool(_NUMBER.fullmatch(line)) for _, line in head)
    numeric = sum(bool(_NUMBER.match(line)) for _, line in head)
    if lone > 0.9 * numeric and not _two_whole_columns(head[len(titles) :], _names(titles)):
        return titles, ((number, [line]) for number, line in rows)
    return titles, ((number, list(_cells(line))) for number, line in rows)


def _two_whole_columns(lines: list[tuple[int, str]], names: list[str]) -> bool:
    before = [line.partition(",")[0] for _, line in lines if "," in line]
    counts = len(before) > 2 and all(map(str.isdecimal, before))
    counting = counts and (np.diff(np.array(before, float)) == 1).all()
    return bool(before and (counting or len(names) == 2))


def _cells(line: str) -> Iterator[str]:
    """With any other separator in a line, a comma is a decimal comma."""
    separator = r",?[;\s|]+|\"?,\"" if re.search(r"[;\s|\"]", line) else ","
    start = 0
    for match in re.finditer(f"{separator}|$", line):
        yield line[start : match.start()].strip(_PADDING)
        start = match.end()
