"""Faults are gathered, so that one run names them all."""

from collections.abc import Sequence

from skyfuse.vocabulary import SkyfuseError


def raise_if_any(heading: str, faults: Sequence[str]) -> None:
    if faults:
        raise SkyfuseError("\n  ".join([heading, *faults]))
