"""Photographs a model from a likely side, in random light and paint, and lays it on a picture."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from skyfuse.pipeline.simulate.pictures import decoys
from skyfuse.pipeline.simulate.pictures.airplanes import airplane
from skyfuse.pipeline.simulate.pictures.birds import bird
from skyfuse.pipeline.simulate.pictures.rotorcraft import drone, helicopter
from skyfuse.pipeline.simulate.pictures.solids import Solid, Workshop, draw
from skyfuse.vocabulary import DRONE

Builder = Callable[[Workshop, float], None]
TARGETS: dict[str, Builder] = {
    "airplane": airplane,
    "bird": bird,
    DRONE: drone,
    "helicopter": helicopter,
}
DECOYS: dict[str, Builder] = {
    each.__name__: each for each in (decoys.vehicle, decoys.person, decoys.mast, decoys.heap)
}
_LEAN = {"airplane": 0.17, "bird": 0.35, DRONE: 0.13, "helicopter": 0.13, "heap": 1}


class Sprite(NamedTuple):
    layers: np.ndarray
    """[height, width, 2]: shade times cover, and cover."""
    box: tuple[int, int, int, int]
    """Of what is solid in it."""


class Paint(NamedTuple):
    """The grey levels of a sprite's darkest and lightest faces."""

    dark: float
    light: float
    glow: float = 0
    """How far it overexposes a thermal camera, which swells it and hides its thin parts."""


def build(name: str, beats: Sequence[float], rng: np.random.Generator) -> list[Solid]:
    """One model, in a pose for each point of its wings' or rotors' cycle."""
    seed, solids = int(rng.integers(2**32)), []
    for beat in beats:
        (TARGETS | DECOYS)[name](workshop := Workshop(seed), beat)
        solids.append(workshop.solid())
    return solids


def photograph(
    name: str, poses: Sequence[Solid], px: float, rng: np.random.Generator
) -> list[Sprite]:
    """The poses from one side, about `px` across."""
    if name in TARGETS:
        below = rng.uniform(0.3, 1.57) if rng.random() < 0.35 else rng.normal(0.15, 0.22)
    else:
        below = rng.uniform(0, 0.4) if name == "mast" else -min(rng.exponential(0.5), 1.5)
    attitude = [*rng.normal(0, _LEAN.get(name, 0.02), 2), rng.uniform(0, 2 * np.pi)]
    view = (Rotation.from_euler("x", -below) * Rotation.from_euler("xyz", attitude)).as_matrix()
    light = rng.normal((0, -0.5, 0.6), 0.6)
    light *= rng.uniform(0.15, 0.8) / np.linalg.norm(light)
    reach = np.ptp(poses[0].faces.reshape(-1, 3) @ view[::2].T, axis=0).max()
    waves = rng.normal(0, 5, (3, 2))
    livery = rng.uniform(0, 0.7) * (rng.random() < 0.4)
    nearness = rng.uniform(0, 0.25 if name == DRONE else 0.12)
    sprites = []
    for pose in poses:
        patches = np.sin(np.abs(pose.faces.mean(axis=1)) @ waves).sum(axis=1) > 0.5
        pose = pose._replace(paint=pose.paint * (1 - livery * patches))
        layers = draw(pose, view, light, px / reach, nearness)
        x, y, w, h = cv2.boundingRect((layers[..., 1] > 140).view(np.uint8))
        sprites.append(Sprite(layers, (x, y, w, min(h, max(w, h // 4)) if name == "mast" else h)))
    return sprites


def choose_paint(behind: float, clutter: float, rng: np.random.Generator) -> Paint:
    """Against the light, lit by the sun, or warm, so that it can be seen against `behind`."""
    contrast = rng.uniform(25, 150) + 1.5 * clutter
    look = rng.random()
    if look < 0.3:
        return Paint(
            behind - contrast * rng.uniform(0.7, 1.2), behind + contrast * rng.random() * 1.5
        )
    if (look < 0.7 and behind > 60) or behind > 190:
        return Paint(behind - contrast, behind - contrast * rng.uniform(0.1, 1))
    if rng.random() < 0.5:
        return Paint(behind + 1.3 * contrast, behind + 1.3 * contrast, rng.uniform(1.3, 5))
    ends = behind + contrast * rng.permutation([rng.uniform(0.15, 0.9), 1.2])
    return Paint(*ends)


def lay(
    picture: np.ndarray, sprite: Sprite, paint: Paint, at: complex, scale: float, turn: float = 0
) -> None:
    """Put the middle of the sprite's box at `at`. `scale` should not be under a half."""
    x, y, w, h = sprite.box
    reach = scale * max(sprite.layers.shape) * 0.8 + 3
    left, top = max(int(at.real - reach), 0), max(int(at.imag - reach), 0)
    part = picture[top : max(int(at.imag + reach) + 2, 0), left : max(int(at.real + reach) + 2, 0)]
    if not part.size:
        return
    middle = x + (w - 1) / 2, y + (h - 1) / 2
    matrix: np.ndarray = cv2.getRotationMatrix2D(middle, np.degrees(turn), scale)
    matrix[:, 2] += (at.real - left - middle[0], at.imag - top - middle[1])
    layers = cv2.warpAffine(sprite.layers, matrix, part.shape[::-1]).astype(np.float32) / 255
    shade, cover = layers[..., 0], layers[..., 1]
    if paint.glow:
        spread_px = 0.6 + 0.1 * paint.glow + 0.008 * scale * max(w, h)
        cover = (paint.glow * cv2.GaussianBlur(cover**2, (0, 0), spread_px)).clip(max=1)
    dark, light = np.clip(paint[:2], 0, 300).tolist()
    painted = part + cover * (dark - part.astype(np.float32)) + shade * (light - dark)
    part[:] = painted.clip(0, 255)


def shrunk(sprite: Sprite, scale: float) -> Sprite:
    """Averaged down, so that thin parts fade as they do in a lens."""
    size = [max(round(side * scale), 1) for side in sprite.layers.shape[1::-1]]
    layers = cv2.resize(sprite.layers, size, interpolation=cv2.INTER_AREA)
    x, y, w, h = (round(each * scale) for each in sprite.box)
    padded = cv2.copyMakeBorder(layers, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return Sprite(padded, (x + 1, y + 1, max(w, 1), max(h, 1)))
