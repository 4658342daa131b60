"""From the network's logits to calibrated probabilities, of a target and of each class."""

from dataclasses import dataclass

import numpy as np

from skyfuse.vocabulary import BACKGROUND

DOUBT = 0.005
"""Added to every probability, so that no single window can outvote many."""
IMPOSSIBLE, _RULED_OUT = -1e4, -16.0
"""The logit and the evidence of a class that only other sensors were taught. It gets no doubt."""


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=-1, keepdims=True)


def log_evidence(logits: np.ndarray) -> np.ndarray:
    """What windows are pooled by: their evidence is averaged."""
    return np.where(logits > IMPOSSIBLE, np.log(softmax(logits) + DOUBT), _RULED_OUT)


@dataclass(frozen=True)
class Scale:
    """Reads evidence. That something flies is one question, and what it is another."""

    classes: list[str]
    temperature: float

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        return softmax(evidence / self.temperature)

    def flies(self, evidence: np.ndarray) -> float:
        """The probability of anything but background."""
        return 1 - float(self.probabilities(evidence)[self.classes.index(BACKGROUND)])

    def flying(self, evidence: np.ndarray) -> np.ndarray:
        """The evidence with background ruled out."""
        return np.where(np.equal(self.classes, BACKGROUND), -np.inf, evidence)

    def name(self, evidence: np.ndarray) -> tuple[str, float]:
        """The likeliest flying class and its probability, which is low where several might be."""
        best = int(self.flying(evidence).argmax())
        return self.classes[best], float(self.probabilities(evidence)[best])
