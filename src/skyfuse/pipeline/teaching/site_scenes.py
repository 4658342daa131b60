"""Simulated things that a site may want to teach.

The network has learnt sirens and bells from the same code, as background, and none of the rest.
"""

from collections.abc import Callable

import cv2
import numpy as np

from skyfuse.pipeline.simulate.scenes.nuisances import wander
from skyfuse.pipeline.simulate.sounds import machines, nature
from skyfuse.pipeline.simulate.sounds.studio import Studio, unit
from skyfuse.sensors.video.settings import FPS

SECONDS, SOUND_RATE = 6, 16_000
_SHIFT = 4
_FINE = 2**_SHIFT
Draw = Callable[[np.ndarray, np.random.Generator], None]


def filmed(draw: Draw, sky: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Grey frames over one still picture, with a little blur and grain."""
    frames = np.repeat(sky[None], SECONDS * FPS, axis=0)
    draw(frames, rng)
    grain = rng.normal(0, 1.5, (2 * len(sky), sky.shape[1])).astype(np.float32)
    for frame, top in zip(frames, rng.integers(len(sky), size=len(frames)), strict=True):
        frame[:] = (cv2.GaussianBlur(frame, (0, 0), 0.7) + grain[top : top + len(sky)]).clip(0, 255)
    return frames


def moths(frames: np.ndarray, rng: np.random.Generator) -> None:
    """One or two, lit by a lamp, with wings that flicker."""
    frames //= 3
    for _ in range(rng.integers(1, 3)):
        path = _start(frames, rng) + wander(len(frames), 0.25, rng) * rng.uniform(20, 50)
        span = rng.uniform(3, 7)
        for frame, at in zip(frames, path, strict=True):
            wings = span * rng.uniform(0.5, 1) * np.exp(1j * rng.normal(0, 0.4))
            for side in (-1, 1):
                _oval(frame, at + side * wings * 0.7, abs(wings), span * 0.45, 245)


def balloon(frames: np.ndarray, rng: np.random.Generator) -> None:
    """It rises and drifts, with a string below it."""
    radius, shade = rng.uniform(4, 10), _shade(frames, rng)
    drift = complex(rng.normal(0, 0.6), -rng.uniform(0.1, 0.5)) * np.arange(len(frames))
    path = _start(frames, rng) + drift + 3 * wander(len(frames), 0.4, rng)
    for frame, at, swing in zip(frames, path, wander(len(frames), 0.7, rng).real, strict=True):
        _oval(frame, at, radius, 1.2 * radius, shade)
        end = at + radius * (0.4 * swing + 3j)
        cv2.line(frame, _point(at), _point(end), (shade,), 1, cv2.LINE_AA, _SHIFT)


def kite(frames: np.ndarray, rng: np.random.Generator) -> None:
    """A diamond that sways about one place."""
    size, shade = rng.uniform(6, 13), _shade(frames, rng)
    path = _start(frames, rng) + rng.uniform(8, 20) * wander(len(frames), 0.25, rng)
    for frame, at, tilt in zip(frames, path, wander(len(frames), 0.5, rng).real, strict=True):
        corners = at + size * np.exp(0.3j * tilt) * np.array([-0.7j, 0.7, 1.3j, -0.7])
        cv2.fillPoly(frame, [np.array(list(map(_point, corners)))], (shade,), cv2.LINE_AA, _SHIFT)


def heard(source: Callable[[Studio], np.ndarray], rng: np.random.Generator) -> np.ndarray:
    studio = Studio(SECONDS, SOUND_RATE, rng)
    sound = studio.filtered(source(studio), studio.colour(2))
    sound += studio.between(0.05, 0.5) * unit(nature.weather(studio))
    return 0.5 * sound / np.abs(sound).max()


def fans(s: Studio) -> np.ndarray:
    """A roof's three extractor fans, which gusts slow down and speed up."""
    hertz = s.between(150, 230) * (1 + 0.02 * s.wander(2))
    lines = (
        s.harmonics(hertz * s.rng.normal(1, 0.04) * (1 + 0.01 * s.wander(4)), 1) for _ in "abc"
    )
    return sum(lines) + s.between(0.3, 1) * s.noise(-2)


SEEN: dict[str, Draw] = {"moths": moths, "balloon": balloon, "kite": kite}
HEARD = {"fans": fans, "siren": machines.siren, "bells": nature.bells}


def _start(frames: np.ndarray, rng: np.random.Generator) -> complex:
    return complex(*(rng.uniform((0.25, 0.25), (0.75, 0.55)) * frames.shape[:0:-1]))


def _shade(frames: np.ndarray, rng: np.random.Generator) -> float:
    sky = np.median(frames[0, : frames.shape[1] // 2])
    return float(sky + rng.uniform(60, 110) * (1 if sky < 120 else -1))


def _point(at: complex) -> tuple[int, int]:
    return round(at.real * _FINE), round(at.imag * _FINE)


def _oval(frame: np.ndarray, at: complex, wide: float, tall: float, shade: float) -> None:
    axes = _point(complex(wide, tall))
    cv2.ellipse(frame, _point(at), axes, 0, 0, 360, (shade,), -1, cv2.LINE_AA, _SHIFT)
