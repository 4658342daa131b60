"""Deals batches of tracks: real and composed, targets and clutter, each in a fixed share."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from skyfuse.pipeline.corpus.store import WHOLE
from skyfuse.pipeline.encoders.camera.augmentation import augment_tracks
from skyfuse.pipeline.encoders.common.examples import (
    Examples,
    Material,
    sample_weights,
    share,
    widened,
)
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.video.records import TrackInputs
from skyfuse.sensors.video.settings import CROPS
from skyfuse.vocabulary import BACKGROUND

REAL_TARGETS, COMPOSED_TARGETS = 0.32, 0.18
SKY_CLUTTER, GROUND_CLUTTER, COMPOSED_CLUTTER = 0.14, 0.14, 0.24
"""Ground clutter is that of the videos in which nothing flies."""
SPECK_PX = 16
ROWS_AT_ONCE = 2048


class TrackExamples(Examples):
    """Composed tracks have negative numbers, also in their field `track`."""

    kind = "track"

    def __init__(self, material: Material, augment: bool) -> None:
        real, rows, composed, allowed = material
        assert real
        self._augment = augment
        self._real, self._composed = (each.rows("track", TrackInputs) for each in (real, composed))
        rows = rows[(rows.view == WHOLE) | augment]
        self.numbers = np.append(rows.index, allowed.index - len(self._composed)).astype(int)
        self.labels = np.append(rows.label, allowed)
        quiet, drawn = (np.asarray(each == BACKGROUND) for each in (rows.label, allowed))
        ground = (rows.of_clip == BACKGROUND).to_numpy()
        in_clip = rows.groupby("recording").label.transform("size").to_numpy()
        of_real, of_composed = np.zeros(len(rows)), np.zeros(len(allowed))
        self._targets = np.append(
            share(sample_weights(rows) * ~quiet, REAL_TARGETS),
            share(~drawn / allowed.groupby(allowed).transform("size"), COMPOSED_TARGETS),
        )
        self._clutter = [
            (np.append(quiet & ~ground, of_composed), SKY_CLUTTER),
            (np.append(ground / in_clip**0.5, of_composed), GROUND_CLUTTER),
            (np.append(of_real, drawn), COMPOSED_CLUTTER),
        ]
        self._deal(np.ones(len(self.numbers)))

    def favour_clutter(self, chances: Callable[[Rows], np.ndarray]) -> None:
        """By the chance that each has of being taken for a target."""
        parts = np.array_split(self.numbers, len(self.numbers) // ROWS_AT_ONCE + 1)
        self._deal(np.concatenate([chances(self._take(part, slice(0))) for part in parts]) + 0.01)

    def targets(self) -> Self | None:
        """A drawn speck moves as we guess that its class does, so it teaches little of that."""
        drawn, weights = self.numbers < 0, self._targets.copy()
        extents = np.exp(self._composed.size[self.numbers[drawn]].max(axis=1, initial=0))
        weights[drawn] *= (extents / SPECK_PX).clip(max=1) ** 2
        only, flies = copy(self), weights > 0
        only.deal(self.numbers[flies], self.labels[flies], weights[flies])
        return only if flies.any() else None

    def without_crops(self) -> Self:
        bare = copy(self)
        bare._real, bare._composed = (
            replace(each, crops=each.crops[:, :0]) for each in (self._real, self._composed)
        )
        return bare

    def varied(self, numbers: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Rows:
        # One crop of each: the time is better spent on more tracks.
        crop = rng.integers(CROPS)
        rows = self._take(numbers, slice(crop, crop + 1))
        return augment_tracks(rows, labels, rng) if self._augment else rows

    def _deal(self, hardness: np.ndarray) -> None:
        clutter = sum(share(weights * hardness, total) for weights, total in self._clutter)
        self.deal(self.numbers, self.labels, self._targets + clutter)

    def _take(self, numbers: np.ndarray, crops: slice) -> TrackInputs:
        real = numbers >= 0
        parts = [
            replace(source, crops=source.crops[:, crops])[numbers[chosen]]
            for source, chosen in ((self._real, real), (self._composed, ~real))
        ]
        rows = TrackInputs.joined(parts)[np.argsort(np.argsort(~real, kind="stable"))]
        rows.track[~real] = -1
        return TrackInputs(**{name: widened(array) for name, array in vars(rows).items()})


EXAMPLES = TrackExamples
