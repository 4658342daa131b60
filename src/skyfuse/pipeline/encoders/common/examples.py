"""Deals batches of labelled rows, real and simulated, and augments them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from skyfuse.pipeline.corpus.store import Store
from skyfuse.sensors.common.rows import Rows
from skyfuse.vocabulary import BACKGROUND, Kind


class Material(NamedTuple):
    """What one model may learn from."""

    real: Store | None
    rows: pd.DataFrame
    """By their number in the store: `label` and `view`, and the recording's `scene`, `copies` and
    own label, `of_clip`."""
    simulated: Store
    allowed: pd.Series
    """The labels of the simulated rows, by their number in that store."""


class Examples(ABC):
    """The labelled rows of one kind. Simulated rows have negative numbers."""

    kind: Kind

    @abstractmethod
    def __init__(self, material: Material, augment: bool) -> None: ...

    def deal(self, numbers: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        self.numbers, self.labels = numbers, labels
        self._odds = share(weights, 1).cumsum()
        quiet = (labels == BACKGROUND) & (weights > 0)
        self._quiet, self._quiet_odds = numbers[quiet], share(weights[quiet], 1)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Rows, np.ndarray]:
        chosen = self._odds.searchsorted(rng.random(count) * self._odds[-1], "right")
        return self.varied(self.numbers[chosen], self.labels[chosen], rng), self.labels[chosen]

    @abstractmethod
    def varied(self, numbers: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Rows:
        """Some rows, changed at random in ways that leave their labels true."""

    def quiet(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The numbers of some background rows, if there are any."""
        return (
            rng.choice(self._quiet, count, p=self._quiet_odds) if len(self._quiet) else self._quiet
        )


def sample_weights(rows: pd.DataFrame) -> np.ndarray:
    """Each class weighs as much as the copies that `replicate` lists of it.

    Within a class, a long recording or a large scene has more rows, but not as much more to teach.
    """
    in_scene = rows.groupby(["scene", "label"]).recording.transform("nunique")
    copies = rows.copies / rows.groupby(["recording", "label"]).label.transform("size")
    weights = copies / in_scene**0.5
    of_class, damped = (each.groupby(rows.label).transform("sum") for each in (copies, weights))
    return (weights * of_class / damped).to_numpy(float)


def widened(halves: np.ndarray) -> np.ndarray:
    """To single precision, which NumPy does several times more slowly."""
    return torch.from_numpy(halves).float().numpy()


def share(weights: np.ndarray | pd.Series, total: float) -> np.ndarray:
    return np.asarray(weights, float) * total / (weights.sum() or 1)
