"""The features of one window of sound: a fine spectrogram, and fast envelopes of four bands.

The spectrogram resolves the harmonics of a drone's propellers. A helicopter's blades pass too
slowly for that, and show as a beat in the envelopes instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from skyfuse.read import Block, Sound
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.spectra import log_power, power_frames
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.vocabulary import Settings

SOUND_RATE = 8000
"""Every recorder and codec keeps what lies below 4 kHz, so gear cannot become a cue."""
FRAMES, BINS = 32, 480
ENVELOPE_STEPS = 512
_FFT, _HOP = 1024, 480
_FAST_FFT, _FAST_HOP = 64, 31
_BAND_EDGES = [1, 4, 10, 19, 30]
"""In bins of 125 Hz."""
SILENCE = 1e-6


class SoundSettings(Settings):
    pre_emphasis: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """Keeps the rumble of wind from using up the dynamic range."""


@dataclass(frozen=True, eq=False)
class SoundRows(Rows):
    """Power as features, and its logarithm as inputs."""

    spectrogram: Annotated[np.ndarray, FRAMES, BINS]
    envelopes: Annotated[np.ndarray, len(_BAND_EDGES) - 1, ENVELOPE_STEPS]


class SoundFrontEnd(FrontEnd):
    kind, rate, features, inputs = "sound", SOUND_RATE, SoundRows, SoundRows

    def __init__(self, settings: SoundSettings) -> None:
        self.settings = settings

    def read(self, source: Sound) -> Iterator[Block]:
        return source.timed(SOUND_RATE)

    def describe(self, signal: np.ndarray) -> SoundRows:
        """One row for a window [samples, channels], or none for digital silence."""
        samples = signal - signal.mean(axis=0)
        peak = np.abs(samples).max()
        if peak < SILENCE:
            return SoundRows.zeros()
        # A short recording is mirrored: padding it with silence would be a cue.
        missing = round(WINDOW_S * SOUND_RATE) - len(samples)
        samples = np.pad(samples / peak, [(0, missing), (0, 0)], "symmetric")
        samples = samples[1:] - self.settings.pre_emphasis * samples[:-1]
        fast = power_frames(samples, _FAST_FFT, _FAST_HOP)[:ENVELOPE_STEPS]
        return SoundRows.one(
            spectrogram=power_frames(samples, _FFT, _HOP)[:FRAMES, 1 : BINS + 1],
            envelopes=np.add.reduceat(fast, _BAND_EDGES, axis=1)[:, :-1].T,
        )

    def normalize(self, span: Span, power: SoundRows) -> SoundRows:
        return SoundRows(log_power(power.spectrogram), log_power(power.envelopes))
