"""Random changes to a track's inputs that leave the class as it is."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skyfuse.sensors.video.contrast import unit_contrast
from skyfuse.sensors.video.patches import between
from skyfuse.sensors.video.records import TrackInputs
from skyfuse.vocabulary import BACKGROUND, DRONE

HOVERING = {DRONE: 0.12, BACKGROUND: 0.06, "helicopter": 0.04}
"""The share of each class that is held still."""
STUCK_PX = 4.5
"""Anything smaller that never stirs is a stuck pixel."""
SLOW, BRIEF, IN_SNOW = 0.1, 0.08, 0.15
GREY = 0.25
"""A colour camera's picture may be grey, as at night, and is then taken for thermal."""


def augment_tracks(rows: TrackInputs, labels: np.ndarray, rng: np.random.Generator) -> TrackInputs:
    count = len(rows)
    still = rng.random(count) < [HOVERING.get(label, 0.01) for label in labels]
    _hold_still(rows, still & (rows.size.max(axis=1) > np.log(STUCK_PX)), rng)
    _slow_down(rows, rng.random(count) < SLOW, rng)
    _cut_short(rows, rng.random(count) < BRIEF, rng)
    _in_snow(rows, (rng.random(count) < IN_SNOW) & (rows.neighbours[:, 0] < 0.7), rng)
    lens = rng.lognormal(0, 0.3, (count, 1))
    history = rows.history * (rng.random((count, 1)) < 0.85)
    history[:, 1:5] *= lens * rng.lognormal(0, 0.2, (count, 4))
    # The same picture may arrive enlarged, with more pixels and no more detail.
    enlarged = rng.uniform(0, 1.4, (count, 1)) * (rng.random((count, 1)) < 0.25)
    crops = rows.crops
    if crops.size:
        crops = _other_optics(_warp(crops, rng.choice([-1, 1], count), rng), rng)
    enlarged *= rows.size.max(axis=1, keepdims=True) > np.log(STUCK_PX)
    evidence = rows.evidence * rng.normal(1, 0.1, rows.evidence.shape)
    evidence[:, -2:-1] = np.log1p(np.expm1(evidence[:, -2:-1]) * np.exp(enlarged))
    return replace(
        rows,
        crops=crops,
        series=_other_motion(rows.series, lens, rng),
        history=history,
        light=rows.light * (rng.random((count, 1)) >= GREY),
        size=rows.size
        + enlarged
        + rng.normal(0, 0.2, (count, 1))
        + rng.normal(0, 0.05, (count, 2)),
        evidence=evidence,
    )


def _hold_still(rows: TrackInputs, chosen: np.ndarray, rng: np.random.Generator) -> None:
    """As if one frame were shown throughout, with a sensor's noise."""
    grain = rng.uniform(0, 0.06, (chosen.sum(), 1, 1, 1, 1))
    first = rows.crops[chosen, :, :1]
    rows.crops[chosen] = first + grain * rng.standard_normal(rows.crops[chosen].shape)
    rows.series[chosen] = 0
    rows.history[chosen, 1:] = rng.exponential(0.01, (chosen.sum(), 5))
    contrast = rows.evidence[chosen, 0]
    rows.evidence[chosen, 1:5] = np.log1p([0, 1, 0, 0])
    rows.evidence[chosen, 4] = np.log1p(10 * (contrast - 0.4).clip(0.5))


def _slow_down(rows: TrackInputs, chosen: np.ndarray, rng: np.random.Generator) -> None:
    """As a camera of one to five frames a second would measure it."""
    for row in np.flatnonzero(chosen):
        every, steps = rng.choice([15, 15, 8, 5, 3]), np.arange(rows.series.shape[1])
        taken = steps[::every]
        flown = rows.series[row, :, :2].cumsum(axis=0)[taken]
        velocity = np.diff(flown, axis=0) / every
        rows.series[row, :, :2] = velocity[np.minimum(steps // every, len(velocity) - 1)]
        rows.series[row, :, 2:] = between(steps, taken, rows.series[row, taken, 2:])
        rows.evidence[row, -1] = np.log1p(1 / every)


def _cut_short(rows: TrackInputs, chosen: np.ndarray, rng: np.random.Generator) -> None:
    """As if it were in view for only a part of the window."""
    for row in np.flatnonzero(chosen):
        steps = rows.series.shape[1]
        seen = rng.integers(steps // 4, steps)
        rows.series[row] = np.pad(rows.series[row, :seen], [(0, steps - seen), (0, 0)], "symmetric")
        rows.history[row] = 0
        rows.evidence[row, [2, 4]] = np.log1p(np.expm1(rows.evidence[row, [2, 4]]) * seen / steps)


def _in_snow(rows: TrackInputs, chosen: np.ndarray, rng: np.random.Generator) -> None:
    """Among many that keep another course than its own, and against which it stands out less."""
    count = chosen.sum()
    peers, course = rng.uniform(4, 45, count), rng.uniform(0.6, 0.95, count)
    falling = course * np.cos(rng.normal(0, 0.8, count))
    unlike = rng.uniform(0.3, 2.5, count), rng.uniform(0.6, 1.8, count)
    rows.neighbours[chosen, :5] = np.column_stack([np.log1p(peers) / 2, course, falling, *unlike])
    rows.evidence[np.flatnonzero(chosen)[:, None], [0, 1, 4]] *= rng.uniform(0.7, 1, (count, 1))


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
