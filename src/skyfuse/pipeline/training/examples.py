"""Deals batches of labelled rows, balanced over classes and scenes, and augmented."""

from dataclasses import replace

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import WHOLE
from skyfuse.pipeline.training.augment import augment_radar, augment_sounds, augment_tracks
from skyfuse.pipeline.training.simulated import Simulated
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.sensors.radar.features import RadarRows
from skyfuse.sensors.rows import Rows
from skyfuse.sensors.sound.features import SoundRows
from skyfuse.sensors.video.records import TrackInputs
from skyfuse.vocabulary import BACKGROUND

CLUTTER_SHARE = 0.375
SIMULATED_SHARES = {"track": 0.35, "sound": 0.5, "radar": 0.35}


class Examples:
    """The labelled rows of one kind. Simulated rows have negative numbers."""

    def __init__(
        self,
        corpus: Corpus,
        kind: Kind,
        rows: pd.DataFrame,
        copies: pd.Series,
        simulated: Simulated,
        augment: bool,
    ) -> None:
        self.kind, self.rows, self._inputs, self._augment = kind, rows, corpus.inputs, augment
        self._simulated = simulated
        # A simulated track has only crops, and takes the rest from a real one of its class.
        labels = [] if kind == "track" else simulated.labels.tolist()
        rows = rows[rows.label.notna() & ((rows.view == WHOLE) | augment)]
        # A long recording or a large scene has more rows, but not as much more to teach.
        scenes = corpus.manifest.scene[rows.recording].to_numpy()
        in_scene = rows.groupby([scenes, "label"]).recording.transform("nunique")
        in_recording = rows.groupby(["recording", "label"]).label.transform("size")
        weights = rows.recording.map(copies) / in_recording / in_scene**0.5
        quiet = rows.label == BACKGROUND
        weights /= weights.groupby(rows.label).transform("sum")
        if kind == "track":
            # Faint clutter is easy; what stands out is what must be learnt.
            clutter = rows.salience.clip(17, 35) ** 2 * quiet
            weights = _share(weights * ~quiet, 1 - CLUTTER_SHARE) + _share(clutter, CLUTTER_SHARE)
        else:
            weights *= 1 + 3 * quiet  # Everyday sound is far more varied than any other class.
        self.numbers = np.append(rows.index, np.arange(-len(labels), 0))
        self.labels = np.append(rows.label.to_numpy(), labels)
        weights = np.append(
            _share(weights, 1 - SIMULATED_SHARES[kind]),
            _share(np.ones(len(labels)), SIMULATED_SHARES[kind]),
        )
        self._chances = _share(weights, 1)
        self._quiet = self.numbers[self.labels == BACKGROUND]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Rows, np.ndarray]:
        chosen = rng.choice(len(self.numbers), count, p=self._chances)
        rows, labels = self._take(self.numbers[chosen], rng), self.labels[chosen]
        if isinstance(rows, TrackInputs):
            for index in np.flatnonzero(rng.random(count) < SIMULATED_SHARES[self.kind]):
                if len(alike := self._simulated.places.get(labels[index], ())):
                    rows.crops[index] = self._simulated.rows.arrays()["crops"][rng.choice(alike)]
        return self._changed(rows, rng), labels

    def varied(self, numbers: np.ndarray, rng: np.random.Generator) -> Rows:
        return self._changed(self._take(numbers, rng), rng)

    def _changed(self, rows: Rows, rng: np.random.Generator) -> Rows:
        if not self._augment:
            return rows
        if isinstance(rows, TrackInputs):
            return augment_tracks(rows, rng)
        if isinstance(rows, RadarRows):
            return augment_radar(rows, rng)
        under = self.quiet(len(rows), rng)
        everyday = self._take(under, rng) if len(under) else rows
        assert isinstance(rows, SoundRows) and isinstance(everyday, SoundRows)
        return augment_sounds(rows, everyday, rng)

    def quiet(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The numbers of some background rows, if there are any."""
        return rng.choice(self._quiet, count) if len(self._quiet) else self._quiet

    def _take(self, numbers: np.ndarray, rng: np.random.Generator) -> Rows:
        record, real = INPUTS[self.kind], numbers >= 0
        rows, stored = record.zeros(len(numbers)), self._inputs.rows(self.kind, record)
        for source, chosen in ((stored, real), (self._simulated.rows, ~real)):
            for name, array in source.arrays().items() if chosen.any() else ():
                getattr(rows, name)[chosen] = array[numbers[chosen]]
        if isinstance(rows, TrackInputs):
            # One crop of each: the time is better spent on more tracks.
            return replace(rows, crops=rows.crops[:, [rng.integers(rows.crops.shape[1])]])
        return rows


def _share(weights: np.ndarray | pd.Series, total: float) -> np.ndarray:
    return np.asarray(weights, float) * total / (weights.sum() or 1)
