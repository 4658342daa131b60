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
from skyfuse.sensors.sound.hum import without_hum
from skyfuse.vocabulary import Settings

SOUND_RATE = 16_000
"""A small drone has only a few harmonics under 4 kHz, and a motor's whine lies above it."""
FRAMES, BINS = 32, 512
ENVELOPE_STEPS = 512
BAND_EDGES_HZ = (125, 500, 1250, 2375, 3750)
_FFT, _HOP = 2048, 960
_FAST_FFT, _FAST_HOP = 128, 62
_KNEE_HZ, _TOP_HZ = 2600, 7600
SILENCE = 1e-6


def place_of(hertz: np.ndarray | float) -> np.ndarray:
    """In bins. They widen from 7 to 27 Hz, as a wandering harmonic does."""
    return BINS * np.log1p(hertz / _KNEE_HZ) / np.log1p(_TOP_HZ / _KNEE_HZ)


_EDGES_HZ = _KNEE_HZ * np.expm1(np.linspace(0, np.log1p(_TOP_HZ / _KNEE_HZ), BINS + 1))
CENTRES_HZ = (_EDGES_HZ[1:] + _EDGES_HZ[:-1]) / 2
_EDGES = _EDGES_HZ * _FFT / SOUND_RATE + 0.5


class SoundSettings(Settings):
    pre_emphasis: Annotated[float, Field(ge=0, lt=1)] = 0.93
    """Keeps the rumble of wind from using up the dynamic range."""


@dataclass(frozen=True, eq=False)
class SoundRows(Rows):
    """Power as features, and its logarithm as inputs."""

    spectrogram: Annotated[np.ndarray, FRAMES, BINS]
    envelopes: Annotated[np.ndarray, len(BAND_EDGES_HZ) - 1, ENVELOPE_STEPS]


class SoundFrontEnd(FrontEnd):
    kind, rate, features, inputs = "sound", SOUND_RATE, SoundRows, SoundRows

    def __init__(self, settings: SoundSettings) -> None:
        self.settings = settings

    def read(self, source: Sound) -> Iterator[Block]:
        return source.timed(SOUND_RATE)

    def describe(self, signal: np.ndarray) -> SoundRows:
        """One row for a window [samples, channels], or none for digital silence."""
        channels = np.ascontiguousarray(signal.T)
        channels = channels - channels.mean(axis=1, keepdims=True)
        peak = np.abs(channels).max()
        if peak < SILENCE:
            return SoundRows.zeros()
        channels = without_hum(channels, SOUND_RATE)
        # A short recording is mirrored: padding it with silence would be a cue.
        if missing := round(WINDOW_S * SOUND_RATE) - len(signal):
            channels = np.pad(channels, [(0, 0), (0, missing)], "symmetric")
        samples = ((channels[:, 1:] - self.settings.pre_emphasis * channels[:, :-1]) / peak).T
        fast = power_frames(samples, _FAST_FFT, _FAST_HOP)[:ENVELOPE_STEPS]
        bands = np.multiply(BAND_EDGES_HZ, _FAST_FFT) // SOUND_RATE
        return SoundRows.one(
            spectrogram=_widened(power_frames(samples, _FFT, _HOP)[:FRAMES]),
            envelopes=np.add.reduceat(fast, bands, axis=1)[:, :-1].T,
        )

    def normalize(self, span: Span, power: SoundRows) -> SoundRows:
        return SoundRows(log_power(power.spectrogram), log_power(power.envelopes))


def _widened(power: np.ndarray) -> np.ndarray:
    """The mean power between the edges of each bin."""
    whole = _EDGES.astype(int)
    below = power.cumsum(axis=1, dtype=float)[:, whole] - power[:, whole] * (whole + 1 - _EDGES)
    return (np.diff(below).clip(0) / np.diff(_EDGES)).astype(np.float32)
