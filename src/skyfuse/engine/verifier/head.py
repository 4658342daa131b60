"""What a model file carries for the verifier: how to read a class and a place from its states."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skyfuse.engine.verifier.network import Network


class Look(NamedTuple):
    """The verifier's answer for one picture."""

    description: np.ndarray
    log_odds: np.ndarray
    """Of each flying class against background."""
    places: np.ndarray
    """For each patch of the picture [rows, columns], the chance that it shows a target."""

    @property
    def flies(self) -> float:
        return float(np.logaddexp.reduce(self.log_odds))


Looker = Callable[[np.ndarray, np.ndarray], Look]
"""Takes a picture, and which of its patches the question is about."""


class VerifierHead(NamedTuple):
    subjects: np.ndarray
    """What the text half made of each subject [subjects, width], scaled to give logits."""
    classes: np.ndarray
    """Of each subject. Background is 0, and the flying classes count from 1."""
    locator: np.ndarray
    offset: np.ndarray
    """A linear map [layers, width] and its offset, from a patch's states to its log odds."""

    def look(self, network: Network, picture: np.ndarray, heeded: np.ndarray) -> Look:
        description, patches = network.run(picture, heeded)
        logits = np.full(self.classes.max() + 1, -np.inf)
        np.logaddexp.at(logits, self.classes, self.subjects @ description)
        chances = 1 / (1 + np.exp(-np.einsum("lpw,lw->p", patches, self.locator) - self.offset))
        return Look(description, logits[1:] - logits[0], chances.reshape(heeded.shape))
