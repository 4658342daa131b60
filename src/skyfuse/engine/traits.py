"""Describes a row for teaching, as a point among others. This is part of the model format."""

from typing import NamedTuple, Self

import numpy as np

from skyfuse.engine.odds import softmax
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.radar.features import RadarRows
from skyfuse.sensors.sound.features import SoundRows
from skyfuse.sensors.video.records import TrackInputs

DESCRIPTION, AXES = 64, 96
Traits = list[tuple[float, np.ndarray]]
"""Groups of columns, each with how much it counts."""


class Lens(NamedTuple):
    """Two rows that have nothing in common come out about 1 apart."""

    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def fitted(cls, traits: Traits) -> Self:
        """The principal axes, once every group varies as much as it counts."""
        spreads = [(each.var(axis=0) + 0.3 * each.var(axis=0).mean() + 1e-6) for _, each in traits]
        scale = np.hstack(
            [w / np.sqrt(v * len(v)) for (w, _), v in zip(traits, spreads, strict=True)]
        )
        values = _joined(traits)
        centre = values.mean(axis=0)
        scaled = (values - centre) * scale
        strengths, mixes = (
            each[..., ::-1][..., :AXES] for each in np.linalg.eigh(scaled @ scaled.T)
        )
        strong = strengths > 1e-6 * strengths[0] + 1e-9
        axes = np.zeros((len(centre), AXES), np.float32)
        axes[:, : strong.sum()] = scaled.T @ mixes[:, strong] / np.sqrt(strengths[strong])
        spread = np.sqrt(2 * (scaled @ axes).var(axis=0).sum()) or 1
        return cls(centre.astype(np.float32), (axes * scale[:, None] / spread).astype(np.float32))

    def points(self, traits: Traits) -> np.ndarray:
        return (_joined(traits).astype(np.float32) - self.centre) @ self.axes


def traits_of(rows: Rows, tokens: np.ndarray) -> Traits:
    """The network's description leaves out what it had no use for, so plain measures join it."""
    description, log_odds = tokens[:, :DESCRIPTION], tokens[:, DESCRIPTION:].astype(float)
    rows = rows.astype(np.float32)
    if isinstance(rows, TrackInputs):
        return _of_tracks(rows, description, np.logaddexp.reduce(log_odds, axis=1, keepdims=True))
    if isinstance(rows, SoundRows):
        return [(1, _root(description)), *_of_sound(rows.spectrogram, rows.envelopes)]
    assert isinstance(rows, RadarRows)
    return [(1, _root(description)), (0.7, rows.doppler), (0.5, _flat(rows.rhythm))]


def traits_of_looks(log_odds: np.ndarray, descriptions: np.ndarray) -> Traits:
    """The verifier's description is as much of the sky as of the target, so its answer joins it."""
    return [(1, descriptions), (0.7, softmax(np.pad(log_odds, [(0, 0), (1, 0)])))]


def _of_tracks(tracks: TrackInputs, description: np.ndarray, flies: np.ndarray) -> Traits:
    series = tracks.series
    changes = series, *(series[:, lag:] - series[:, :-lag] for lag in (1, 4))
    return [
        # The encoder has scaled it by the chance that the track flies.
        (1, _root(description * (1 + np.exp(-flies)))),
        (1, _root(tracks.shape)),
        (1, _root(tracks.likeness)),
        (0.7, _root(tracks.setting)),
        (1, np.hstack([np.log(np.square(each).mean(axis=1) + 1e-4) for each in changes])),
        (0.7, np.hstack([tracks.size, tracks.evidence, tracks.neighbours])),
        (0.3, np.tanh(flies / 4)),
    ]


def _of_sound(levels: np.ndarray, envelopes: np.ndarray) -> Traits:
    """The spectrum's outline counts little: it says more of the microphone than of the source."""
    count, frames, _ = levels.shape
    outline = levels.mean(axis=1).reshape(count, 16, -1).mean(axis=2)
    peaks = np.logaddexp.reduce(levels, axis=1).reshape(count, 16, -1).max(axis=2)
    bands = levels.reshape(count, frames, 4, -1)
    bands = (bands - bands.mean(axis=(1, 3), keepdims=True)) * np.hanning(bands.shape[3])
    # How fine its lines are, and how fast they change, whether they rise or fall.
    ripples = np.abs(np.fft.rfft2(bands, axes=(1, 3))) ** 2
    rates = np.arange(frames // 2 + 1)
    ripples = _pooled(ripples[:, rates] + ripples[:, -rates], (0, 1, 2, 4, 8), 1)
    ripples = _pooled(ripples, (0, 2, 4, 7, 11, 16, 24, 36, 50), 3)
    beats = _pooled(np.abs(np.fft.rfft(envelopes)) ** 2, (1, 2, 4, 8, 14, 24, 40, 64, 100, 160), 2)
    return [
        *((0.3, each - each.mean(axis=1, keepdims=True)) for each in (outline, peaks)),
        (1, _flat(np.log(ripples + 10))),
        (0.7, _flat(np.log(beats + 1))),
    ]


def _pooled(values: np.ndarray, starts: tuple[int, ...], axis: int) -> np.ndarray:
    return np.stack([each.mean(axis) for each in np.split(values, starts, axis)[1:]], axis)


def _root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)


def _joined(traits: Traits) -> np.ndarray:
    return np.hstack([each for _, each in traits]).astype(float)
