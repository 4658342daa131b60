"""Between logits and probabilities."""

import numpy as np

DOUBT = 0.005
"""No single token is surer than this allows, so that none can outvote many."""


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=-1, keepdims=True)


def pooled(probabilities: np.ndarray) -> np.ndarray:
    """Of several windows [windows, classes]: their geometric mean."""
    return softmax(np.log(probabilities + DOUBT).mean(axis=0))
