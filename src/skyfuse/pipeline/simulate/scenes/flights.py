"""Sends drawn targets, and things on the ground, through a window's frames."""

from typing import NamedTuple

import numpy as np

from skyfuse.pipeline.simulate.pictures.sprites import (
    Sprite,
    build,
    choose_paint,
    lay,
    photograph,
    shrunk,
)
from skyfuse.pipeline.simulate.scenes.nuisances import wander
from skyfuse.sensors.video.settings import FPS
from skyfuse.vocabulary import DRONE

_MANNERS = {
    # Its usual speed and sway, in its own lengths; its cycle, in hertz; how often it holds still.
    "airplane": (0.8, 0.01, (3, 7), 0.0),
    "bird": (3.0, 0.3, (2, 7), 0.0),
    DRONE: (0.8, 0.3, (3, 7), 0.35),
    "helicopter": (0.7, 0.03, (3, 7), 0.2),
    "vehicle": (1.0, 0.01, (0, 0), 0.2),
    "person": (0.5, 0.02, (1, 2), 0.2),
    "mast": (0.0, 0.0, (0, 0), 1.0),
    "heap": (0.3, 0.05, (0, 0), 0.6),
}


class Flight(NamedTuple):
    name: str
    size_px: float
    path: np.ndarray
    """Its centre in each frame, as complex numbers; NaN while it is out of sight."""
    trail: complex = 0
    """The way from it to the end of its contrail."""


def course(name: str, size_px: float, frames: int, rng: np.random.Generator) -> np.ndarray:
    """Offsets from where it is in the middle of the window."""
    speed, sway, _, still = _MANNERS[name]
    # Whoever films something large follows it.
    length = min(max(size_px, 8), 25)
    if rng.random() < still:
        return length * sway * rng.choice([0, 0.1, 0.4]) * wander(frames, 0.3, rng)
    heading = rng.choice([-1, 1]) * np.exp(1j * rng.normal(0, 0.6))
    along = (np.arange(frames) - frames / 2) / FPS * speed * rng.lognormal(0, 0.8)
    return length * (heading * along + sway * rng.lognormal(0, 0.6) * wander(frames, 0.25, rng))


def contrail(
    frames: np.ndarray, path: np.ndarray, length: float, rng: np.random.Generator
) -> complex:
    """Behind a straight path, widening and fading. Returns the way from its head to its tail."""
    way = (path[0] - path[-1]) / abs(path[0] - path[-1]) * length
    y, x = np.indices(frames.shape[1:], np.float32)
    width, spread, grey = rng.uniform(0.6, 2), rng.uniform(0, 3), np.exp(rng.uniform(2.6, 4.8))
    along, across = ((x * z.real + y * z.imag) / length for z in (way, 1j * way))
    # Only a band of the picture is worked on.
    band = np.abs(across - (path[0] * np.conj(1j * way)).real / length) < 25
    along, across = along[band], across[band]
    for frame, head in zip(frames, path * np.conj(way) / length, strict=True):
        age = (along - head.real) / length
        fading = (1 - age).clip(0, 1) ** 0.7 * (age * length / 2 + 0.5).clip(0, 1)
        profile = np.exp(-(((across - head.imag) / (width + spread * age.clip(0, 1))) ** 2))
        frame[band] = (frame[band] + grey * fading * profile).clip(0, 255)
    return way


def poses(name: str, size_px: float, rng: np.random.Generator) -> list[Sprite]:
    """Drawn larger than needed and averaged down."""
    gliding = name == "bird" and rng.random() < 0.25
    count = {"bird": 1 if gliding else 6, "helicopter": 3, DRONE: 2, "person": 2}.get(name, 1)
    beats = rng.uniform(0, 2 * np.pi) + np.arange(count) * 2 * np.pi / count
    sprites = photograph(name, build(name, beats.tolist(), rng), max(1.3 * size_px, 90), rng)
    scale = 1.5 * size_px / max(max(each.box[2:]) for each in sprites)
    return [shrunk(each, min(scale, 1)) for each in sprites]


def send(
    frames: np.ndarray, flight: Flight, sprites: list[Sprite], rng: np.random.Generator
) -> None:
    middle = np.nanmean(flight.path)
    x, y = np.clip([middle.real, middle.imag], 0, np.subtract(frames.shape[:0:-1], 1)).astype(int)
    reach = int(flight.size_px / 2) + 3
    behind = frames[0, max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    paint = choose_paint(float(behind.mean()), float(behind.std()), rng)
    scale = flight.size_px / max(max(each.box[2:]) for each in sprites)
    cycle = np.arange(len(frames)) / FPS * rng.uniform(*_MANNERS[flight.name][2]) + rng.random()
    banks = wander(len(frames), 0.3, rng).real * _MANNERS[flight.name][1] * rng.random()
    for frame, at, turn, bank in zip(frames, flight.path.tolist(), cycle, banks, strict=True):
        if np.isfinite(at):
            lay(frame, sprites[int(turn * len(sprites)) % len(sprites)], paint, at, scale, bank)
