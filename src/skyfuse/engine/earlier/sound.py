"""The inputs of format 1's sound encoder, which hears up to 4 kHz in bins of one width."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from skyfuse.read import Block, Sound
from skyfuse.sensors.common.spectra import log_power, power_frames
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.sound import features
from skyfuse.sensors.sound.features import ENVELOPE_STEPS, FRAMES, SILENCE

RATE, BINS = 8000, 480


@dataclass(frozen=True, eq=False)
class SoundRows(features.SoundRows):
    spectrogram: Annotated[np.ndarray, FRAMES, BINS]


class SoundFrontEnd(features.SoundFrontEnd):
    rate = RATE

    def read(self, source: Sound) -> Iterator[Block]:
        return source.timed(RATE)

    def describe(self, signal: np.ndarray) -> SoundRows:
        samples = signal - signal.mean(axis=0)
        if (peak := np.abs(samples).max()) < SILENCE:
            return SoundRows.zeros()
        missing = round(WINDOW_S * RATE) - len(samples)
        samples = np.pad(samples / peak, [(0, missing), (0, 0)], "symmetric")
        samples = samples[1:] - self.settings.pre_emphasis * samples[:-1]
        fast = power_frames(samples, 64, 31)[:ENVELOPE_STEPS]
        return SoundRows.one(
            spectrogram=power_frames(samples, 1024, 480)[:FRAMES, 1 : BINS + 1],
            envelopes=np.add.reduceat(fast, [1, 4, 10, 19, 30], axis=1)[:, :-1].T,
        )

    def normalize(self, span: Span, power: features.SoundRows) -> SoundRows:
        return SoundRows(log_power(power.spectrogram), log_power(power.envelopes))
