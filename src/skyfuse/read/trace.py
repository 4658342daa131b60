"""Reads a radar return saved as text: a phase trace, or columns of I and Q."""

import codecs
import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from skyfuse.read import limits
from skyfuse.read.cutoff import cut_off
from skyfuse.read.radar import Stored, even_step, from_columns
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


def _decode(data: bytes) -> str:
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")


def is_trace(start: bytes) -> bool:
    """Whether a file's first bytes are mostly numbers, in a few columns or in one row."""
    rows = [cells for _, cells in _rows(_decode(start))[1]]
    numbers = sum(map(_is_numbers, rows))
    return numbers >= _MIN_VALUES and numbers > len(rows) / 2


def is_slow_log(start: bytes) -> bool:
    """Whether a trace's own times are too far apart for any radar, as a battery's are."""
    try:
        rate = stated_rate(from_columns(_parse(_decode(start).rpartition("\n")[0] + "\n")).stated)
    except (RecordingError, LookupError, ValueError):
        return False
    return rate is not None and rate < limits.MIN_RADAR_HZ / 10


def read_trace(path: Path) -> Stored:
    """The values, and what the titles and comments above them say of the rate."""
    limits.check_bytes(path.stat().st_size, limits.MAX_TEXT_BYTES)
    return _parse(_decode(path.read_bytes()))


def _parse(text: str) -> Stored:
    titles, rows = _rows(text)
    width = len(rows[len(rows) // 2][1])
    values: list[str] = []
    for line, cells in rows:
        if len(cells) == width and _is_numbers(cells):
            values += [cell.replace(",", ".") for cell in cells]
        elif values or line > _MAX_TITLE_LINES:
            wanted = "one number" if width == 1 else f"{width} numbers"
            raise RecordingError(
                f"line {line} holds {' '.join(cells)[:40]!r}, but this trace has {wanted} a line"
            )
    # A program writes every value with the same digits, so a shorter last one was cut.
    *digits, last = [len(value.partition(".")[2]) for value in values[width - 1 :: width]]
    if text[-1].isdigit() and len(set(digits)) == 1 and last < digits[0]:
        raise cut_off(f"it ends in the middle of value {len(digits) + 1}")
    stated = {name: rate for title in titles for name, rate in statements(title).items()}
    table = np.array(values, float).reshape(-1, width)
    if width > 1 and len(bad := np.flatnonzero(~np.isfinite(table).all(axis=1))):
        raise RecordingError(f"time step {bad[0] + 1} is not a finite number")
    return _by_names(table, _names(titles), stated)


def _by_names(table: np.ndarray, names: list[str], stated: dict[str, float]) -> Stored:
    """Unnamed columns are told apart as an array's are."""
    if len(names) > table.shape[1] and i_and_q(names[-2:]):
        raise RecordingError(f"its columns are titled {', '.join(names)}, but one has no values")
    if len(names) != table.shape[1] or len(names) == 1:
        return Stored(table, stated)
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
    return Stored(table[:, columns], stated)


def _is_numbers(cells: list[str]) -> bool:
    return 0 < len(cells) <= _MAX_COLUMNS and all(map(_NUMBER.fullmatch, cells))


def _names(titles: list[str]) -> list[str]:
    """Of the columns, from the last title that names one. A row of units may follow it."""
    for title in (each.lstrip("#%/ ") for each in reversed(titles)):
        cells = re.split(r"[,;\t]" if re.search(r"[,;\t]", title) else r"\s+(?![(\[])", title)
        names = [cell.strip(_PADDING) for cell in cells]
        if any(map(clock_unit_s, names)) or i_and_q(names[-2:]) or i_and_q(names[:2]):
            return names
    return []


def _rows(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The lines above the numbers; and the cells of each line but comments, with its number."""
    lines = enumerate(text.replace("\u2212", "-").splitlines(), 1)
    filled = [(number, kept) for number, line in lines if (kept := line.strip(_PADDING))]
    titles = [line for _, line in takewhile(lambda each: not _NUMBER.match(each[1]), filled)]
    filled = [(number, line) for number, line in filled if not _COMMENT.match(line)]
    if len(filled) - 1 <= len(titles) and filled and len(filled[-1][1]) > _LONGEST_ROW:
        number, row = filled[-1]
        return titles, [(number, [cell]) for cell in _cells(row)]
    # "12,5" is one number, unless the titles or a sign say that it is two.
    lone = sum(bool(_NUMBER.fullmatch(line)) for _, line in filled[:_SAMPLED_LINES])
    numeric = sum(bool(_NUMBER.match(line)) for _, line in filled[:_SAMPLED_LINES])
    if lone > 0.9 * numeric and not _two_whole_columns(filled[len(titles) :], _names(titles)):
        return titles, [(number, [line]) for number, line in filled]
    return titles, [(number, _cells(line)) for number, line in filled]


def _two_whole_columns(lines: list[tuple[int, str]], names: list[str]) -> bool:
    before = [line.partition(",")[0] for _, line in lines[:_SAMPLED_LINES] if "," in line]
    counts = len(before) > 2 and all(map(str.isdecimal, before))
    counting = counts and (np.diff(np.array(before, float)) == 1).all()
    return bool(before and (counting or len(names) == 2))


def _cells(line: str) -> list[str]:
    """With any other separator in a line, a comma is a decimal comma."""
    separator = r",?[;\s|]+|\"?,\"" if re.search(r"[;\s|\"]", line) else ","
    return [cell.strip(_PADDING) for cell in re.split(separator, line)]
