"""What one model's encoder makes of a sensor's rows. The stages after it read no inputs."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

MOST_TRACKS = 4
"""Of a training window. Or their number would tell a street from a sky, and hide a swarm."""


class Tokens(NamedTuple):
    numbers: np.ndarray
    """Of rows in the sensor's store, in order: the model's test rows, and its training rows."""
    tokens: np.ndarray
    """Those of training rows are augmented, so that the Transformer meets some wrong ones."""
    quiet: np.ndarray
    """Of background, real or simulated, for a sensor that has no recording of it."""
    learnt: np.ndarray
    """Whether the encoder had anything to learn from."""
    centre: np.ndarray
    axes: np.ndarray
    points: np.ndarray
    exemplars: np.ndarray
    """The tokens of the exemplars, whose lens and points are above. An inner model has none."""

    @classmethod
    def read(cls, folder: Path, model: str) -> Self:
        with np.load(folder / f"{model}.npz") as file:
            return cls(**file)

    def write(self, folder: Path, model: str) -> None:
        folder.mkdir(exist_ok=True)
        np.savez(folder / f"{model}.npz", **self._asdict())

    def of(self, rows: np.ndarray) -> np.ndarray:
        places = self.numbers.searchsorted(rows)
        assert (self.numbers[places] == rows).all(), "this model has no tokens of these rows"
        return self.tokens[places]
