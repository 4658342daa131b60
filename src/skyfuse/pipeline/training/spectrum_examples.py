"""Deals batches of sound or radar rows, real and simulated."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.training.augment_spectra import augment_radar, augment_sounds
from skyfuse.pipeline.training.examples import Examples, balanced, share
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.sensors.radar.features import RadarRows
from skyfuse.sensors.rows import Rows
from skyfuse.sensors.sound.features import SoundRows
from skyfuse.vocabulary import BACKGROUND

SIMULATED_SHARES = {"sound": 0.45, "radar": 0.6}


class Real(NamedTuple):
    corpus: Corpus
    rows: pd.DataFrame
    copies: pd.Series


class SpectrumExamples(Examples):
    def __init__(self, kind: Kind, real: Real | None, simulated: Store | None, augment: bool):
        self.kind, self._augment = kind, augment
        self._real = self._simulated = INPUTS[kind].zeros()
        parts = []
        if real:
            self.rows, self._real = real.rows, real.corpus.inputs.rows(kind, INPUTS[kind])
            rows = real.rows[real.rows.label.notna()]
            # Everyday sound is far more varied than any other class.
            weights = balanced(real.corpus, rows, real.copies) * (
                1 + 3 * (rows.label == BACKGROUND)
            )
            parts.append((rows.index, rows.label, share(weights, 1 - SIMULATED_SHARES[kind])))
        if simulated:
            self._simulated = simulated.rows(kind, INPUTS[kind])
            labels = simulated.windows.label[simulated.windows.kind == kind]
            evenly = share(np.ones(len(labels)), SIMULATED_SHARES[kind])
            parts.append((np.arange(-len(labels), 0), labels, evenly))
        self.deal(*map(np.concatenate, zip(*parts, strict=True)))

    def varied(self, numbers: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Rows:
        rows = self._take(numbers)
        if not self._augment:
            return rows
        if isinstance(rows, RadarRows):
            return augment_radar(rows, rng)
        over = self.quiet(len(rows), rng)
        everyday = self._take(over) if len(over) else rows
        assert isinstance(rows, SoundRows) and isinstance(everyday, SoundRows)
        return augment_sounds(rows, labels, everyday, rng)

    def _take(self, numbers: np.ndarray) -> Rows:
        rows, real = self._real.zeros(len(numbers)), numbers >= 0
        for source, chosen in ((self._real, real), (self._simulated, ~real)):
            for name, array in source.arrays().items() if chosen.any() else ():
                getattr(rows, name)[chosen] = array[numbers[chosen]]
        return rows
