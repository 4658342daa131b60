"""Simulated video: a drawn drone, bird, airplane or helicopter crossing a drawn sky."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from skyfuse.vocabulary import BACKGROUND, DRONE

WIDTH, HEIGHT = 320, 256
FPS = 30
# OpenCV takes coordinates in 1 / 2**shift of a pixel.
_SHIFT = 4

Outline = list[tuple[float, float]]


def _bar(left: float, right: float, y: float, half_height: float) -> Outline:
    top, bottom = y - half_height, y + half_height
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _nothing(time_s: float) -> list[Outline]:
    return []


def _drone(time_s: float) -> list[Outline]:
    rotors = [_bar(x - 0.3, x + 0.3, -0.3, 0.03) for x in (-0.7, 0.7)]
    motors = [_bar(x - 0.08, x + 0.08, -0.15, 0.15) for x in (-0.7, 0.7)]
    return [_bar(-0.7, 0.7, -0.05, 0.06), _bar(-0.25, 0.25, 0.1, 0.2), *rotors, *motors]


def bird_outlines(time_s: float) -> list[Outline]:
    tip = 0.7 * np.sin(2 * np.pi * 4 * time_s)
    wings = [[(0, -0.1), (side / 2, tip / 2 - 0.2), (side, tip), (0, 0.15)] for side in (-1.0, 1.0)]
    return [_bar(-0.15, 0.15, 0, 0.14), *wings]


def _airplane(time_s: float) -> list[Outline]:
    fin = [(-1.0, 0.0), (-1.0, -0.45), (-0.65, 0.0)]
    wing = [(0.3, 0.0), (-0.4, 0.45), (-0.1, 0.0)]
    return [_bar(-1, 1, 0, 0.08), fin, wing]


def _helicopter(time_s: float) -> list[Outline]:
    blade = 0.2 + 0.7 * abs(np.sin(2 * np.pi * 6.5 * time_s))
    cabin = [(-0.1, -0.2), (0.5, -0.2), (0.8, 0.15), (0.6, 0.35), (-0.1, 0.3)]
    tail = [_bar(-1, 0, -0.05, 0.05), _bar(-1, -0.88, -0.15, 0.18)]
    return [cabin, *tail, _bar(0.25 - blade, 0.25 + blade, -0.38, 0.025)]


# Each target's outlines, its speed in pixels a second, and how far it strays from a line.
_TARGETS: dict[str, tuple[Callable[[float], list[Outline]], float, float]] = {
    "airplane": (_airplane, 18, 0),
    "bird": (bird_outlines, 28, 7),
    DRONE: (_drone, 10, 9),
    "helicopter": (_helicopter, 14, 1),
}
LABELS = tuple(_TARGETS)


def simulate_sky(thermal: bool, rng: np.random.Generator) -> np.ndarray:
    """An RGB backdrop: a gradient, clouds, and a ragged horizon."""

    def swell(rows: int, columns: int) -> np.ndarray:
        return cv2.resize(rng.random((rows, columns)), (WIDTH, HEIGHT), None, 0, 0, cv2.INTER_CUBIC)

    height = np.linspace(0, 1, HEIGHT)[:, None]
    clouds = rng.uniform(0.3, 1) * np.clip(swell(5, 6) + 0.4 * swell(14, 12) - 0.6, 0, 1)
    haze = np.clip(0.4 * height + clouds, 0, 1)[..., None]
    ground = (height > rng.uniform(0.8, 0.9) + 0.1 * swell(1, 24))[..., None]
    if thermal:
        clear, cloud, earth = (np.full(3, rng.uniform(low, low + 30)) for low in (20, 90, 140))
    else:
        clear = np.array([90, 140, 215]) * rng.uniform(0.8, 1.1)
        cloud = rng.uniform(190, 240) + 30 * (swell(3, 3)[..., None] - 0.5) * (1, 0, -1)
        cloud *= 0.5 + 0.5 * swell(4, 5)[..., None]
        earth = rng.uniform(30, 80, 3)
    return np.where(ground, earth, clear + haze * (cloud - clear)).astype(np.float32)


def simulate_frames(
    label: str, sky: np.ndarray, thermal: bool, seconds: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """RGB frames at FPS. A target is warmer than the sky, and darker to the eye."""
    outlines, speed, stray = (_nothing, 0.0, 0.0) if label == BACKGROUND else _TARGETS[label]
    heading = rng.choice([-1, 1])
    velocity = speed * rng.uniform(0.6, 1.3) * np.array([heading, rng.uniform(-0.2, 0.2)])
    middle = rng.uniform((0.35, 0.25), (0.65, 0.55)) * (WIDTH, HEIGHT)
    size = rng.uniform(7, 13) * np.array([heading, 1])
    sway_hz, phase_s, tempo = rng.uniform(0.15, 0.4, 2), rng.uniform(0, 10), rng.uniform(0.7, 1.3)
    shade = rng.uniform(200, 250) if thermal else rng.uniform(15, 60)
    grain = rng.normal(0, 1.5, (2 * HEIGHT, WIDTH, 1)).astype(np.float32)
    for time_s in np.arange(round(seconds * FPS)) / FPS:
        sway = stray * np.sin(2 * np.pi * sway_hz * (time_s + phase_s))
        centre = middle + velocity * (time_s - seconds / 2) + sway
        offset = rng.integers(HEIGHT)
        frame = np.clip(sky + grain[offset : offset + HEIGHT], 0, 255).astype(np.uint8)
        for outline in outlines(tempo * time_s + phase_s):
            points = ((centre + size * np.array(outline)) * 2**_SHIFT).astype(np.int32)
            cv2.fillPoly(frame, [points], (shade,) * 3, cv2.LINE_AA, _SHIFT)
        yield frame
