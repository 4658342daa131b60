"""Faults are gathered, so that one run names them all."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from skyfuse.vocabulary import SkyfuseError

Row = TypeVar("Row")
Parsed = TypeVar("Parsed")
MOST_NAMED = 50


def raise_if_any(heading: str, faults: Sequence[str]) -> None:
    if faults:
        raise SkyfuseError("\n  ".join([heading, *faults]))


def parse_each(
    path: Path, rows: Iterable[tuple[int, Row]], parse: Callable[[Row], Parsed], unit: str = "line"
) -> list[Parsed]:
    """The rows that raise ValueError are named at once, by their numbers."""
    parsed, faults = [], []
    for number, row in rows:
        try:
            parsed.append(parse(row))
        except ValueError as error:
            faults.append(f"{unit} {number}: {error}")
    more = [f"and {len(faults) - MOST_NAMED} more"] * (len(faults) > MOST_NAMED)
    raise_if_any(f"{path} needs correcting:", faults[:MOST_NAMED] + more)
    return parsed
