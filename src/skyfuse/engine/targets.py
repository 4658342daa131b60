"""What is known of one thing that may be flying: a track, or a class that a microphone hears."""

import math

import numpy as np

from skyfuse.engine.tokens import CONTEXT_S, Tokens
from skyfuse.sensors.video.settings import KEY_S, KEYS

_KEYS_S = np.arange(KEYS) * KEY_S


class Target:
    def __init__(self, source: int, start_s: float, background: int) -> None:
        self.source, self._background = source, background
        self.start_s = self.end_s = start_s
        self.id: int | None = None
        """Of its track, once it is reported."""
        self.flies = 0.0
        """The probability of that in its latest window."""
        self.first_box_s, self.last_box_s = math.inf, -math.inf
        self.boxes = np.zeros((0, 5))
        """Those that are not yet reported, as rows of (time_s, x, y, w, h)."""
        self.crop: np.ndarray | None = None
        self._looks: dict[int, np.ndarray] = {}
        self._sum, self._weight, self._clearest = np.zeros(1), 0.0, 0.0

    def add(self, tokens: Tokens, row: int, shares: np.ndarray) -> None:
        """A later token has seen more of the track, and so counts for more."""
        span, label = tokens.span, likeliest(shares, self._background)
        fading = math.exp((self.end_s - span.end_s) / CONTEXT_S)
        weight = min(span.end_s - self.start_s, CONTEXT_S) * (1 - shares[self._background])
        self._sum = fading * self._sum + weight * shares
        self._weight = fading * self._weight + weight
        self._looks[label] = max(self._looks.get(label, shares), shares, key=lambda p: p[label])
        self.end_s, self.flies = span.end_s, 1 - float(shares[self._background])
        if tokens.crops is not None and shares[label] > self._clearest:
            self.crop, self._clearest = tokens.crops[row].copy(), shares[label]
        if tokens.boxes is not None:
            boxes = np.column_stack([span.first_s + _KEYS_S, tokens.boxes[row]])
            after_s = max(self.last_box_s + KEY_S / 2, span.start_s - 1e-6)
            new = (
                np.isfinite(boxes[:, 1])
                & (boxes[:, 0] > after_s)
                & (boxes[:, 0] < span.end_s - 1e-6)
            )
            self.boxes = np.vstack([self.boxes, boxes[new]])
            if new.any():
                self.first_box_s = min(self.first_box_s, self.boxes[0, 0])
                self.last_box_s = self.boxes[-1, 0]
                # To the second, its boxes say when it came and went.
                self.start_s = max(self.start_s, math.floor(self.first_box_s + 1e-6))
                self.end_s = min(self.end_s, math.floor(self.last_box_s + 1e-6) + 1)

    def forget(self, until_s: float) -> None:
        """Of what never quite becomes a target, only the last seconds are held."""
        self.start_s, self.boxes = (
            max(self.start_s, until_s),
            self.boxes[self.boxes[:, 0] >= until_s],
        )

    @property
    def probabilities(self) -> np.ndarray:
        return self._sum / self._weight

    def surest(self, label: int) -> np.ndarray:
        """Its probabilities or, if it has changed its name since, its clearest look as that."""
        return (
            self.probabilities
            if label == self.label
            else self._looks.get(label, self.probabilities)
        )

    @property
    def label(self) -> int:
        return likeliest(self._sum, self._background)


def likeliest(shares: np.ndarray, background: int) -> int:
    """Of the flying classes."""
    flying = shares.tolist()
    flying[background] = -1
    return flying.index(max(flying))
