"""Samples with the time at which they were taken. A recording may have gaps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

Colours = Sequence[Callable[[], np.ndarray] | None]
"""For each frame of a video. Some can be had in RGB, at the same size."""


class Block(NamedTuple):
    time_s: float
    samples: np.ndarray
    """With time as the first axis."""
    colours: Colours = ()
    is_still: bool = False


def in_turn(arrays: Iterable[np.ndarray], rate: float, start_s: float = 0.0) -> Iterator[Block]:
    """Of a stream without gaps."""
    count = 0
    for array in arrays:
        if len(array):
            yield Block(start_s + count / rate, array)
            count += len(array)
