"""Between logits and probabilities."""

import numpy as np

from skyfuse.vocabulary import BACKGROUND, DRONE

DOUBT = 0.005
"""No single token is surer than this allows, so that none can outvote many."""


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=-1, keepdims=True)


def pooled(probabilities: np.ndarray) -> np.ndarray:
    """Of several windows [windows, classes]: their geometric mean."""
    return softmax(np.log(probabilities + DOUBT).mean(axis=0))


def precedence(probabilities: np.ndarray, classes: list[str]) -> np.ndarray:
    """Of several answers [answers, classes]: highest for a drone, then for what likeliest flies."""
    drones = np.equal(classes, DRONE)[probabilities.argmax(axis=1)]
    return drones - probabilities[:, classes.index(BACKGROUND)]
