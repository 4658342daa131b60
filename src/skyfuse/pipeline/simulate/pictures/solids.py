"""Builds solid models from tubes and wings, and draws them shaded from any side.

Axes are forward, sideways and up. A model is about two units across.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

Point = Sequence[float] | np.ndarray
_SUBPIXEL = 4


class Solid(NamedTuple):
    faces: np.ndarray
    """[faces, 4 corners, 3]"""
    paint: np.ndarray
    opacity: np.ndarray
    """Under 1 for a blade that turns too fast for the shutter."""


class Workshop:
    """Collects the parts of one model. The same seed builds it again in another pose."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._parts: list[tuple[np.ndarray, float, float]] = []

    def u(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def skin(self, rings: np.ndarray, paint: float, opacity: float = 1, pair: bool = False) -> None:
        """A surface through rings [rings, points, 3], with its mirror image if `pair`."""
        corners = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
        faces = np.stack(corners, axis=2).reshape(-1, 4, 3)
        self._parts.append((faces, paint, opacity))
        if pair:
            self._parts.append((faces * (1, -1, 1), paint, opacity))

    def hull(
        self,
        stations: Sequence[tuple[float, float, float]],
        paint: float,
        wide: float = 1,
        y: float = 0,
    ) -> None:
        """A body along the forward axis, through (x, z, radius). Off centre it is a pair."""
        x, z, radius = np.array(stations).T[..., None]
        cos, sin = _circle(6 if y else 8)
        rings = np.stack([x + 0 * cos, y + wide * radius * cos, z + radius * sin], axis=-1)
        self.skin(rings, paint, pair=bool(y))

    def egg(self, at: Point, length: float, radius: float, paint: float, wide: float = 1) -> None:
        x, y, z = at
        outline = ((-1, 0.3), (-0.65, 0.9), (0.65, 0.9), (1, 0.3))
        self.hull([(x + a * length, z, b * radius) for a, b in outline], paint, wide, y)

    def rod(
        self, start: Point, end: Point, radius: float, paint: float, pair: bool = False
    ) -> None:
        ends = np.array([start, end], float)
        across = np.delete(np.eye(3), np.abs(ends[1] - ends[0]).argmax(), axis=0)
        self.skin(ends[:, None] + radius * _circle(4).T @ across, paint, pair=pair)

    def box(self, at: Point, half: Point, paint: float) -> None:
        square = np.array([(0, 1, 1), (0, 1, -1), (0, -1, -1), (0, -1, 1), (0, 1, 1)])
        rings = [square * scale + (x, 0, 0) for x, scale in ((-1, 0), (-1, 1), (1, 1), (1, 0))]
        self.skin(np.array(rings) * half + at, paint)

    def wing(
        self,
        leading: Sequence[Point] | np.ndarray,
        chords: Sequence[float] | np.ndarray,
        paint: float,
        thick: float = 0.05,
        pair: bool = True,
    ) -> None:
        """From its leading edge. `thick` is a share of the chord."""
        section = np.array([(0, 0, 0), (-0.3, 0.5, 1), (-1, 0, 0), (-0.3, -0.5, -1), (0, 0, 0)])
        shapes = np.array(chords)[:, None, None] * section * (1, thick, thick)
        self.skin(np.array(leading)[:, None] + shapes, paint, pair=pair)

    def rotor(
        self,
        hub: Point,
        radius: float,
        chord: float,
        blades: int,
        turn: float,
        smear: float,
        paint: float,
        axes: tuple[int, int] = (0, 1),
    ) -> None:
        """Blades that sweep through `smear` radians while the shutter is open."""
        reach = np.array([0.04, 0.45, 1])[:, None] * radius
        opacity = max(min(1.5 * chord / (chord + smear * radius / 2), 1), 0.1)
        for blade in range(blades):
            spread = np.minimum(chord * np.array([[0.5], [1], [0.8]]) / reach + smear, 3)
            angles = turn + blade * 2 * np.pi / blades + spread * np.linspace(-0.5, 0.5, 3)
            rings = np.tile(np.array(hub, float), (3, 3, 1))
            rings[..., axes[0]] += reach * np.cos(angles)
            rings[..., axes[1]] += reach * np.sin(angles)
            rings[..., 3 - sum(axes)] += 0.04 * reach + chord * np.linspace(-0.15, 0.15, 3)
            self.skin(rings, paint, opacity)

    def solid(self) -> Solid:
        faces, paints, opacities = zip(*self._parts, strict=True)
        counts = [len(each) for each in faces]
        return Solid(np.concatenate(faces), np.repeat(paints, counts), np.repeat(opacities, counts))


@cache
def _circle(sides: int) -> np.ndarray:
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    return np.array([np.cos(angles), np.sin(angles)])


def draw(
    solid: Solid, view: np.ndarray, light: np.ndarray, px_per_unit: float, nearness: float
) -> np.ndarray:
    """Shade times cover, and cover, from 0 to 255. The model's origin is in the middle.

    `view` turns the model so that the camera looks along the second axis. The length of `light`
    is the share of the light that is not ambient. `nearness` is one over the camera's distance.
    """
    faces = solid.faces @ view.T
    normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
    normals /= -np.copysign(np.linalg.norm(normals, axis=1) + 1e-9, normals[:, 1])[:, None]
    shades = solid.paint * (1 - np.linalg.norm(light) + (normals @ light).clip(0))
    flat = faces[..., ::2] / (1 + nearness * faces[..., 1:2]) * (px_per_unit, -px_per_unit)
    half = np.ceil(np.abs(flat).max(axis=(0, 1))).astype(int) + 2
    corners = ((flat + half) * 2**_SUBPIXEL).astype(np.int32)
    sprite = np.zeros((2 * half[1], 2 * half[0], 2), np.uint8)
    # Far faces first, and blurred blades before all, so that they never rub out the body.
    order = np.lexsort([-faces[..., 1].sum(axis=1), solid.opacity])
    colours = 255 * np.column_stack([shades.clip(0, 1) * solid.opacity, solid.opacity])
    for face, colour in zip(corners[order], colours[order].tolist(), strict=True):
        cv2.fillConvexPoly(sprite, face, colour, cv2.LINE_8, _SUBPIXEL)
    return sprite
