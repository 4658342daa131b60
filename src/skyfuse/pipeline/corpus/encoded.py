"""What one model's encoder makes of a sensor's rows. The stages after it read no inputs."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np


class Encoded(NamedTuple):
    numbers: np.ndarray
    """Of the rows in the sensor's store that the encoder never saw, in order."""
    log_odds: np.ndarray
    quiet: np.ndarray
    """The log odds of some background, for a sensor that has no recording of it."""
    centre: np.ndarray
    axes: np.ndarray
    points: np.ndarray
    replayed: np.ndarray
    """The log odds of the replay examples, whose lens and points are above."""

    @classmethod
    def read(cls, folder: Path, model: str) -> Self:
        with np.load(folder / f"{model}.npz") as file:
            return cls(**file)

    def write(self, folder: Path, model: str) -> None:
        folder.mkdir(exist_ok=True)
        np.savez(folder / f"{model}.npz", **self._asdict())

    def of(self, rows: np.ndarray) -> np.ndarray:
        places = self.numbers.searchsorted(rows)
        assert (self.numbers[places] == rows).all(), "this model has learnt from these rows"
        return self.log_odds[places]
