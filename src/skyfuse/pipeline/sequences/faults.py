"""Tracks that the verifier has looked at, with the encoder's opinion made wrong.

At a stranger's site the encoder errs far more on large objects than at its own, and the verifier
does not. Its real answers stay right or wrong, so the Transformer learns what they are worth.
"""

from collections.abc import Sequence

import numpy as np

from skyfuse.engine.tokens import SIZE, UNDESCRIBED, VELOCITY
from skyfuse.pipeline.sequences.streams import CLUTTER, Stream

SWAPPED, MISNAMED, UNTRACKED = 0.45, 0.2, 0.25
"""The shares that get the opinion of clutter for a target's or the reverse, another class, and no
encoder's opinion at all."""
FAINTEST, NEARER = 0.2, 1.6
"""Our targets are far, and in front of open sky. So a yes is scaled down as far as this, as among
trees or buildings, and a size grows by up to this logarithm."""


class Faults:
    def __init__(self, streams: Sequence[Stream]) -> None:
        """By whether they fly, each recording's tracks."""
        self._piles: dict[bool, list[list[Stream]]] = {False: [], True: []}
        for stream in streams:
            looked = stream.only(np.isfinite(stream.looks[:, 0]) & (stream.labels >= CLUTTER))
            tracks = [looked.only(looked.tracks == each) for each in np.unique(looked.tracks)]
            tracks = [own._replace(due_s=own.due_s - (own.due_s[0] - 2) // 2 * 2) for own in tracks]
            for flies, pile in self._piles.items():
                if own := [each for each in tracks if (each.labels.max() > CLUTTER) == flies]:
                    pile.append(own)

    def __bool__(self) -> bool:
        return all(self._piles.values())

    def draw(self, rng: np.random.Generator) -> Stream:
        flies, fault = bool(rng.integers(2)), rng.random()
        own, other = (self._one(each, rng) for each in (flies, not flies))
        if fault < SWAPPED:
            other = other.only(np.arange(len(own.labels)) % len(other.labels))
            own.log_odds[:] = other.log_odds
            if rng.random() < 0.5:
                own.measures[:, SIZE.stop :] = other.measures[:, SIZE.stop :]
        elif fault < SWAPPED + MISNAMED:
            own.log_odds[:] = own.log_odds[:, rng.permutation(own.log_odds.shape[1])]
        elif fault < SWAPPED + MISNAMED + UNTRACKED:
            own.log_odds[:], own.measures[:, VELOCITY.start :] = UNDESCRIBED, 0
        yes = np.logaddexp.reduce(own.looks, axis=1, keepdims=True).clip(0)
        own.looks[:] -= yes * rng.uniform(0, 1 - FAINTEST)
        own.measures[:, SIZE] += max(rng.uniform(-NEARER, NEARER), 0)
        return own

    def _one(self, flies: bool, rng: np.random.Generator) -> Stream:
        """A copy."""
        tracks = self._piles[flies][rng.integers(len(self._piles[flies]))]
        own = tracks[rng.integers(len(tracks))]
        return own.only(np.arange(len(own.labels)))
