"""Deals batches of labelled rows, balanced over classes and scenes, and augmented."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.rows import Rows
from skyfuse.vocabulary import BACKGROUND


class Examples(ABC):
    """The labelled rows of one kind. Simulated rows have negative numbers."""

    kind: Kind
    rows: pd.DataFrame
    """The real ones, by their number in the store."""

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


def balanced(corpus: Corpus, rows: pd.DataFrame, copies: pd.Series) -> np.ndarray:
    """Weights that add up to 1 in each class.

    A long recording or a large scene has more rows, but not as much more to teach.
    """
    scenes = corpus.manifest.scene[rows.recording].to_numpy()
    in_scene = rows.groupby([scenes, "label"]).recording.transform("nunique")
    in_recording = rows.groupby(["recording", "label"]).label.transform("size")
    weights = rows.recording.map(copies) / in_recording / in_scene**0.5
    return (weights / weights.groupby(rows.label).transform("sum")).to_numpy()


def share(weights: np.ndarray | pd.Series, total: float) -> np.ndarray:
    return np.asarray(weights, float) * total / (weights.sum() or 1)
