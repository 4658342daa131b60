"""Deals batches of sound, real and simulated."""

import numpy as np

from skyfuse.pipeline.encoders.audio.augmentation import augment_sounds
from skyfuse.pipeline.encoders.common.spectra import SpectrumExamples
from skyfuse.sensors.sound.features import SoundRows


class SoundExamples(SpectrumExamples):
    kind, record, simulated_share = "sound", SoundRows, 0.45

    def varied(
        self, numbers: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> SoundRows:
        rows = SoundRows(**self.take(numbers))
        if not self.augment:
            return rows
        over = self.quiet(len(rows), rng)
        return augment_sounds(
            rows, labels, SoundRows(**self.take(over)) if len(over) else rows, rng
        )


EXAMPLES = SoundExamples
