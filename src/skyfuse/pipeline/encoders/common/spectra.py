"""Deals batches of sound or radar rows, real and simulated."""

from typing import ClassVar

import numpy as np

from skyfuse.pipeline.encoders.common.examples import (
    Examples,
    Material,
    sample_weights,
    share,
    widened,
)
from skyfuse.sensors.common.rows import Rows


class SpectrumExamples(Examples):
    record: ClassVar[type[Rows]]
    simulated_share: ClassVar[float]

    def __init__(self, material: Material, augment: bool) -> None:
        real, rows, simulated, allowed = material
        self.augment, self._simulated = augment, simulated.rows(self.kind, self.record)
        self._real = real.rows(self.kind, self.record) if real else self.record.zeros()
        weights = [
            share(sample_weights(rows) if real else np.zeros(0), 1 - self.simulated_share),
            share(np.ones(len(allowed)), self.simulated_share),
        ]
        numbers = np.append(rows.index, allowed.index - len(self._simulated)).astype(int)
        self.deal(numbers, np.append(rows.label, allowed), np.concatenate(weights))

    def take(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        rows, real = self.record.zeros(len(numbers)).arrays(), numbers >= 0
        for source, chosen in ((self._real, real), (self._simulated, ~real)):
            for name, array in source.arrays().items() if chosen.any() else ():
                rows[name][chosen] = widened(array[numbers[chosen]])
        return rows


def stretched(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each row's last axis stretched by a factor, and mirrored at the end.

    Not interpolated: that would smooth the noise, and only real recordings would be rough.
    """
    last = values.shape[-1] - 1
    places = np.rint((np.arange(last + 1) + 1) / factors[:, None] - 1).astype(int)
    places = np.abs(last - np.abs(last - places))
    return np.stack([row.take(at, axis=-1) for row, at in zip(values, places, strict=True)])


def gains(count: int, length: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth random curves."""
    waves = np.cos(np.pi * np.arange(1, 7)[:, None] * np.linspace(0, 1, length) ** 0.6)
    return np.exp(rng.normal(0, spread, (count, 6)) / np.arange(1, 7) @ waves).astype(np.float32)
