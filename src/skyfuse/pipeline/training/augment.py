"""Random changes to network inputs that leave the class as it is."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skyfuse.sensors.radar.features import RadarRows
from skyfuse.sensors.sound.features import SoundRows
from skyfuse.sensors.spectra import log_power
from skyfuse.sensors.video.patches import unit_contrast
from skyfuse.sensors.video.records import TrackInputs


def augment_tracks(rows: TrackInputs, rng: np.random.Generator) -> TrackInputs:
    count = len(rows)
    mirror = rng.choice([-1, 1], count)
    crops, context = (_warp(pictures, mirror, rng) for pictures in (rows.crops, rows.context))
    lens = rng.lognormal(0, 0.3, (count, 1))
    history = rows.history * (rng.random((count, 1)) < 0.9)
    history[:, 1:5] *= lens * rng.lognormal(0, 0.2, (count, 4))
    return TrackInputs(
        crops=_other_optics(crops, rng),
        context=context,
        series=_other_motion(rows.series, lens, rng),
        history=history,
        # Grey video is taken for thermal, and a white drone is dark against a brighter sky.
        light=rows.light * (rng.random((count, 2)) < (0.9, 0.6)).cumprod(axis=1),
        size=rows.size + rng.normal(0, 0.2, (count, 1)) + rng.normal(0, 0.05, (count, 2)),
        evidence=rows.evidence * rng.normal(1, 0.12, rows.evidence.shape),
    )


def _warp(pictures: np.ndarray, mirror: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count, side = len(pictures), pictures.shape[-1]
    angle, zoom = rng.normal(0, 0.15, count), rng.lognormal(0, 0.17, count)
    aspect, shift = rng.lognormal(0, 0.05, count), rng.normal(0, 0.05, (2, count))
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    matrices = np.array([[cos * mirror * aspect, -sin, shift[0]], [sin * mirror, cos, shift[1]]])
    flat = torch.from_numpy(pictures.reshape(count, -1, side, side))
    theta = torch.from_numpy(matrices.transpose(2, 0, 1)).float()
    grid = functional.affine_grid(theta, list(flat.shape), align_corners=False)
    warped = functional.grid_sample(flat, grid, padding_mode="border", align_corners=False)
    return warped.numpy().reshape(pictures.shape)


def _blur_matrices(side: int, sigmas: np.ndarray) -> Tensor:
    distance = np.arange(side)[:, None] - np.arange(side)
    weights = np.exp(-0.5 * np.minimum((distance / sigmas[:, None, None]) ** 2, 40))
    return torch.from_numpy(weights / weights.sum(axis=2, keepdims=True)).float()[:, None, None]


def _other_optics(crops: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other sharpness, saturation, sky gradient and grain."""
    count, side = len(crops), crops.shape[-1]

    def each(values: np.ndarray, share: float = 1) -> np.ndarray:
        return (values * (rng.random(count) < share)).astype(np.float32).reshape(-1, 1, 1, 1, 1)

    def blurred(pictures: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
        blur = _blur_matrices(side, sigmas)
        return (blur @ torch.from_numpy(pictures) @ blur.transpose(-1, -2)).numpy()

    softer = blurred(crops, rng.uniform(0.5, 2, count)) - crops
    crops = crops + softer * each(rng.choice([-0.7, 1, 1], count), 0.6)
    gain = each(rng.uniform(0, 2.5, count), 0.5) + 0.1
    crops = np.tanh(crops * gain) / np.tanh(gain)
    axis = np.linspace(-1, 1, side, dtype=np.float32)
    crops += each(rng.normal(0, 0.12, count), 0.4) * axis[:, None]
    crops += each(rng.normal(0, 0.06, count), 0.4) * axis
    grain = blurred(rng.standard_normal(crops.shape, np.float32), rng.uniform(0.6, 1.6, count))
    crops += grain * each(rng.uniform(0, 0.4, count), 0.35)
    return unit_contrast(crops, 0.03)


def _other_motion(series: np.ndarray, lens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another lens, uneven frame times, and less exact measurements."""
    count, steps, _ = series.shape
    series = series.copy()
    late = rng.uniform(-0.5, 0.5, (count, steps + 1, 1)) * rng.choice([0, 0, 0.6, 1], (count, 1, 1))
    series[..., :2] *= (1 + np.diff(late, axis=1)) * lens[..., None]
    jitter = rng.normal(0, 1, (count, steps + 1, 2)) * rng.exponential(0.03, (count, 1, 1))
    series[..., :2] += np.diff(jitter, axis=1)
    series[..., 2:] *= rng.lognormal(0, 0.2, (count, 1, 1))
    series[..., 2:] += rng.normal(0, 1, (count, steps, 5)) * rng.exponential(0.007, (count, 1, 1))
    return series


def _stretched(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each row's last axis stretched by a factor, and mirrored at the end.

    Not interpolated: that would smooth the noise, and only real recordings would be rough.
    """
    last = values.shape[-1] - 1
    places = np.rint((np.arange(last + 1) + 1) / factors[:, None] - 1).astype(int)
    places = (last - np.abs(last - places)).clip(0)
    return np.stack([row.take(at, axis=-1) for row, at in zip(values, places, strict=True)])


def _curves(count: int, length: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth random gains."""
    waves = np.cos(np.pi * np.arange(1, 7)[:, None] * np.linspace(0, 1, length) ** 0.6)
    return np.exp(rng.normal(0, spread, (count, 6)) / np.arange(1, 7) @ waves).astype(np.float32)


def augment_sounds(rows: SoundRows, everyday: SoundRows, rng: np.random.Generator) -> SoundRows:
    """Another pitch, microphone and codec, with an everyday sound laid under most of them."""
    count, (frames, bins) = len(rows), rows.spectrogram.shape[1:]
    pitch = rng.lognormal(0, 0.15, count) ** rng.integers(2, size=count)
    gain = 10 ** (-rng.uniform(0, 18, count) / 10) * (rng.random(count) < 0.6)
    level = gain.astype(np.float32)[:, None, None]
    spectrogram = _stretched(np.exp(rows.spectrogram), pitch)
    under = level * np.exp(everyday.spectrogram)
    # Two sounds interfere. Adding only their power would make the sum unnaturally smooth.
    phase = np.cos(np.pi * rng.random((frames, bins), np.float32))
    spectrogram = np.abs(spectrogram + under + 2 * np.sqrt(spectrogram * under) * phase)
    envelopes = _stretched(np.exp(rows.envelopes), 1 / pitch)
    envelopes += level * np.exp(everyday.envelopes)

    colour = _curves(count, bins, 0.9, rng)
    spectrogram *= colour[:, None]
    envelopes *= colour[:, [40, 110, 230, 390], None]
    # Some data sets pad with digital silence. Every class gets it, so that it is no cue.
    ends = np.where(rng.random(count) < 0.1, rng.uniform(0.5, 1, count), 1)[:, None]
    spectrogram *= (np.arange(frames) < ends * frames)[:, :, None]
    envelopes *= (np.arange(envelopes.shape[2]) < ends * envelopes.shape[2])[:, None]
    # A recording shorter than a window arrives mirrored.
    for row in np.flatnonzero(rng.random(count) < 0.1):
        spectrogram[row, frames // 2 :] = spectrogram[row, frames // 2 - 1 :: -1]
        half = envelopes.shape[2] // 2
        envelopes[row, :, half:] = envelopes[row, :, half - 1 :: -1]
    return SoundRows(log_power(spectrogram), log_power(envelopes))


def augment_radar(rows: RadarRows, rng: np.random.Generator) -> RadarRows:
    count, bins = len(rows), rows.doppler.shape[1]
    power = _stretched(np.exp(rows.doppler), rng.lognormal(0, 0.1, count))
    noise = rng.gamma(8, 1 / 8, power.shape) * 10 ** rng.uniform(-4, -1.3, (count, 1))
    return RadarRows(log_power(power * _curves(count, bins, 0.3, rng) + noise))
