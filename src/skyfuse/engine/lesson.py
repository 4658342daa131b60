"""What a model file carries for teaching, and what it has been taught. The network never changes.

A lesson shifts a row's log odds by how near it lies to examples, and so leaves alone what is unlike
all of them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from skyfuse.engine.traits import Lens
from skyfuse.vocabulary import Kind

REPLAY_KEY, LESSON_KEY = "skyfuse_exemplars", "skyfuse_lesson"
FLOOR = 0.02
"""A class that is favoured rises from at least here, however sure the network was against it."""
MOVE_SHARPNESS = 3.0
_NEVER = 30.0


class ReplayExamples(NamedTuple):
    """Rows that the network learnt from, with its own opinion of them."""

    centre: np.ndarray
    axes: np.ndarray
    points: np.ndarray
    shares: np.ndarray

    @property
    def lens(self) -> Lens:
        return Lens(self.centre, self.axes)


class Head(NamedTuple):
    """The lesson for one kind of row."""

    centre: np.ndarray
    axes: np.ndarray
    sensors: np.ndarray
    """Those that it holds for."""
    centres: np.ndarray
    sharpness: np.ndarray
    weights: np.ndarray
    """[centres, classes]"""
    moves: np.ndarray = np.zeros((0, 0, 0))
    """[first centres, classes, classes]: how far each says that one class is really another."""

    @property
    def lens(self) -> Lens:
        return Lens(self.centre, self.axes)

    def moved(self, points: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Where many examples agree, a class's probability goes to what they say that it is.

        That leaves every other class as likely as it was, which no shift of the odds can.
        """
        if not len(self.moves):
            return shares
        near = nearness(points, self.centres[: len(self.moves)], MOVE_SHARPNESS)
        votes = np.tensordot(near, self.moves, 1)
        total = votes.sum(axis=2)
        leaving = shares * total**4 / (1 + total**4)
        return shares - leaving + np.einsum("rf,rft->rt", leaving / (total + 1e-12), votes)

    def shift(self, points: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Where no example is near, the probabilities stay as they are."""
        shifts = nearness(points, self.centres, float(self.sharpness)) @ self.weights
        gains = np.exp(shifts.clip(-_NEVER, _NEVER), dtype=float)
        odds = self.moved(points, shares) * gains + FLOOR * (gains - 1).clip(0) + 1e-20
        return odds / odds.sum(axis=1, keepdims=True)


Lesson = Mapping[Kind, Head]


def nearness(points: np.ndarray, centres: np.ndarray, sharpness: float) -> np.ndarray:
    points, centres = points.astype(float), centres.astype(float)
    apart = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.exp(-sharpness * (apart - 2 * points @ centres.T).clip(0))
