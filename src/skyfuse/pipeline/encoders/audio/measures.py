"""Fixed measures of what rotors do: lines that last but wander, combs, and beats."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from skyfuse.sensors.sound.features import BINS, CENTRES_HZ, ENVELOPE_STEPS, FRAMES, place_of

SPACINGS = BEATS = 192
LAGS = (0, 1, 2, 5, 12)
"""In frames of 60 ms. A drone's lines last, but wander; a machine's stay; noise has none."""
MEASURES = 249


def smoothing(bins: int, outputs: int, width: float) -> Tensor:
    """A matrix [bins, outputs] of Gaussian averages, `width` bins wide."""
    centres = (torch.arange(outputs) + 0.5) * bins / outputs - 0.5
    weights = torch.exp(-0.5 * ((torch.arange(bins)[:, None] - centres) / width) ** 2)
    weights = weights * (weights > 1e-6)  # Denormal numbers slow a processor a hundredfold.
    return weights / weights.sum(dim=0)


def bands(*edges: int) -> Tensor:
    """A matrix that averages between successive edges."""
    bins = torch.arange(edges[-1])
    return torch.stack([((a <= bins) & (bins < b)) / (b - a) for a, b in pairwise(edges)], dim=1)


def persistence(values: Tensor, groups: Tensor) -> list[Tensor]:
    """How much of a pattern [rows, frames, bins] is still there after each lag."""
    products = ((values[:, lag:] * values[:, : FRAMES - lag]).mean(dim=1) for lag in LAGS)
    return [squashed(product @ groups) for product in products]


def sharpness(lines: Tensor, groups: Tensor) -> list[Tensor]:
    """How alike nearby bins are, in one frame and the next: wide lines, and lines that glide."""
    now, then = lines[:, 1::2].contiguous(), lines[:, ::2].contiguous()
    wide = [now * now.roll(bins, 2) for bins in (2, 4, 8)]
    gliding = [(now * then.roll(bins, 2) + then * now.roll(bins, 2)) / 2 for bins in (1, 3, 6)]
    return [squashed(product.mean(dim=1) @ groups) for product in wide + gliding]


def squashed(values: Tensor) -> Tensor:
    """Bounded, yet sensitive to both faint and strong values."""
    return torch.tanh(values / 2) + torch.tanh(15 * values)


class SoundMeasures(nn.Module):
    cosines: Tensor
    fourier: Tensor
    pitches: Tensor
    spacings: Tensor
    rates: Tensor

    def __init__(self) -> None:
        super().__init__()
        hertz = torch.from_numpy(CENTRES_HZ).float()[:, None]
        turns = torch.arange(ENVELOPE_STEPS)[:, None] * torch.arange(1, BEATS + 1)
        turns = turns % ENVELOPE_STEPS * (2 * math.pi / ENVELOPE_STEPS)
        taper = torch.hann_window(ENVELOPE_STEPS)[:, None] / ENVELOPE_STEPS**0.5
        # Spacings of 40 to 1000 Hz, as they show under 4 kHz.
        delays_s = (8 + torch.arange(SPACINGS)) / 8000
        cosines = torch.cos(2 * math.pi * hertz * delays_s) * torch.cos(
            hertz.clamp(max=4000) * math.pi / 8000
        )
        edges = place_of(np.array([20, 130, 320, 700, 1330, 2350, 3750])).astype(int).tolist()
        constants = {
            "cosines": cosines / 12,
            "fourier": torch.cat([turns.cos(), turns.sin()], dim=1) * taper,
            "pitches": bands(*edges, BINS),
            "spacings": bands(0, 12, 28, 52, 84, 128, SPACINGS),
            "rates": bands(0, 3, 8, 16, 28, 48, 80, 128, BEATS),
        }
        for name, matrix in constants.items():
            self.register_buffer(name, matrix, persistent=False)

    def forward(self, spectrogram: Tensor, lines: Tensor, envelopes: Tensor) -> Tensor:
        measures = [*self._harmonics(lines), *self._loudness(spectrogram), *self._beats(envelopes)]
        return torch.cat(measures, dim=1)

    def _harmonics(self, lines: Tensor) -> list[Tensor]:
        cepstrum = lines @ self.cosines
        return [
            *persistence(lines, self.pitches),
            *sharpness(lines, self.pitches),
            *persistence(cepstrum, self.spacings),
            ((lines.relu() ** 3).mean(dim=1) @ self.pitches + 0.01).log(),
            (cepstrum.relu().square().square().mean(dim=1) @ self.spacings + 1e-3).log(),
            (cepstrum.mean(dim=1).relu() ** 4 @ self.spacings + 1e-4).log(),
            (lines.mean(dim=1).relu() ** 3 @ self.pitches + 1e-3).log(),
        ]

    def _loudness(self, spectrogram: Tensor) -> list[Tensor]:
        levels = spectrogram @ self.pitches  # [rows, frames, bands]
        mean = levels.mean(dim=1)
        changes = [levels - mean[:, None], *(levels[:, n:] - levels[:, :-n] for n in (1, 4))]
        return [
            mean - mean.mean(dim=1, keepdim=True),
            *((change.abs().mean(dim=1) + 0.01).log() for change in changes),
        ]

    def _beats(self, envelopes: Tensor) -> list[Tensor]:
        spectrum = (envelopes - envelopes.mean(dim=2, keepdim=True)) @ self.fourier
        power = spectrum[..., :BEATS].square() + spectrum[..., BEATS:].square() + 0.02
        peaks = [
            (each**3 @ self.rates).log() / 3 - (each @ self.rates).log()
            for each in (power[:, 0], power[:, 1], power[:, 1:].mean(dim=1), power.mean(dim=1))
        ]
        # One engine or throat pulses in all bands at once. Several propellers do not.
        levels, together = power @ self.rates, spectrum[:, 1:] * spectrum[:, :-1]
        together = (together[..., :BEATS] + together[..., BEATS:]) @ self.rates
        coherence = together / (levels[:, 1:] * levels[:, :-1]).sqrt()
        return [levels.log().flatten(1), coherence.flatten(1), *peaks]
