"""Simulated pictures of flying things, drawn from stick models of random build and attitude.

The recordings show a handful of airframes from a few sides. These teach what all of a class share.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from skyfuse.sensors.video.settings import CROP_PX
from skyfuse.sensors.video.targets import CROP_OVER_TARGET, SMALLEST_CROP_PX

Part = tuple[list[tuple[float, float, float]], float, float]
"""Corners (forward, sideways, up), the radius by which they are thickened, and contrast."""
Draw = Callable[[float, float], float]
CANVAS_PX = 2 * CROP_PX


def _airplane(u: Draw, beat: float) -> Iterator[Part]:
    span, sweep, chord, girth = u(0.85, 1.4), u(-0.1, 0.5), u(0.22, 0.4), u(0.06, 0.12)
    root, rise, fin, engine = u(-0.08, 0.12), u(0, 0.12), u(0.25, 0.42), u(-0.05, 0.08)
    yield [(0.9, 0, 0), (-0.4, 0, 0)], girth, u(0.6, 1)
    yield [(-0.4, 0, 0), (-1, 0, 0.04)], girth * 0.6, 0.7
    yield [(-0.6, 0, 0), (-0.92, 0, fin), (-1.05, 0, fin), (-1, 0, 0)], 0.01, u(0.5, 1)
    wing = u(0.4, 1)
    for side in (-1, 1):
        tips = [(0.3 - sweep - back, side * span, root + rise) for back in (0, chord / 2)]
        yield [(0.3, 0, root), *tips, (0.3 - chord, 0, root)], 0.012, wing
        yield [(-0.75, 0, 0.05), (-0.98, side * 0.38, 0.05), (-1, 0, 0.05)], 0.008, wing
        if engine > 0.02:
            yield [(x, side * 0.35, root - 0.07) for x in (0.35, 0.15)], engine, 1


def _helicopter(u: Draw, beat: float) -> Iterator[Part]:
    cabin, blades, reach, blur = u(0.16, 0.27), int(u(2, 6)), u(0.85, 1.15), u(0.1, 0.9)
    body, skids = u(0.5, 1), u(-0.5, 1)
    yield [(u(0.15, 0.4), 0, 0), (-0.1, 0, 0.03)], cabin, body
    yield [(-0.2, 0, 0.08), (-1.1, 0, u(0.05, 0.2))], u(0.03, 0.07), body
    yield [(-1.05, 0, -0.02), (-1.2, 0, u(0.25, 0.42))], u(0.02, 0.06), body
    yield [(0.05, 0, cabin * 0.8), (-0.25, 0, cabin * 0.8)], cabin * 0.5, 1
    yield [(0, 0, 0), (0, 0, cabin + 0.2)], 0.03, body
    for angle in 9 * beat + np.arange(blades) * 2 * np.pi / blades:
        tip = (reach * np.cos(angle), reach * np.sin(angle), cabin + 0.24)
        yield [(0, 0, cabin + 0.2), tip], 0.012, blur
    for side in (-1, 1) if skids > 0 else ():
        yield [(x, side * cabin, -cabin - 0.1) for x in (0.45, -0.25)], 0.012, skids
        yield [(0.1, 0, 0), (0.1, side * cabin, -cabin - 0.1)], 0.012, skids


def _drone(u: Draw, beat: float) -> Iterator[Part]:
    arms, thick, rise, legs = 4 if u(0, 1) < 0.8 else 6, u(0.03, 0.1), u(0, 0.15), u(-0.3, 0.7)
    length, frame, motor, blur, disc = u(0, 0.35), u(0.4, 1), u(0.06, 0.11), u(0, 0.5), u(0.3, 0.55)
    yield [(length, 0, 0), (-length, 0, u(-0.1, 0.1))], u(0.13, 0.28), u(0.6, 1)
    yield [(length, 0, -0.15), (length, 0, -u(0.15, 0.45))], u(0.02, 0.14), u(0.5, 1)
    for angle in (np.arange(arms) + 0.5) * 2 * np.pi / arms:
        x, y = np.cos(angle), np.sin(angle)
        yield [(0, 0, 0), (x, y, rise)], thick, frame
        yield [(x, y, rise - 0.05), (x, y, rise + 0.12)], motor, 1
        dx, dy = disc * np.cos(9 * beat + 3 * angle), disc * np.sin(9 * beat + 3 * angle)
        yield [(x + dx, y + dy, rise + 0.2), (x - dx, y - dy, rise + 0.2)], 0.02, blur
        if legs > 0.2:
            yield [(0.2 * x, 0.25 * y, 0), (0.35 * x, 0.55 * y, -legs)], 0.025, frame


def _bird(u: Draw, beat: float) -> Iterator[Part]:
    stroke, chord, wing = u(0.1, 1), u(0.2, 0.42), u(0.5, 1)
    inner, outer = 0.2 + stroke * np.sin(beat), stroke * 1.1 * np.sin(beat - 0.8) - 0.1
    yield [(0.2, 0, 0), (-0.2, 0, 0)], u(0.07, 0.13), 1
    yield [(0.2, 0, 0), (u(0.3, 0.5), 0, 0.02)], 0.05, 1
    yield [(-0.2, 0, 0), (-0.5, u(0.02, 0.16), 0), (-0.5, -0.08, 0)], 0.015, wing
    wrist = np.array([u(0.15, 0.3), 0.45 * np.cos(inner), 0.45 * np.sin(inner)])
    tip = wrist + np.array([-u(0.1, 0.45), 0.55 * np.cos(outer), 0.55 * np.sin(outer)])
    for side in (-1, 1):
        spar = [(0.15, 0.0, 0.0), *((x, side * y, z) for x, y, z in (wrist, tip))]
        for (a, b), taper in zip(pairwise(spar), (1, 0.15), strict=True):
            yield [a, b, (b[0] - chord * taper, *b[1:]), (a[0] - chord, *a[1:])], 0.015, wing


_MODELS = {"airplane": _airplane, "bird": _bird, "drone": _drone, "helicopter": _helicopter}
LABELS = tuple(_MODELS)


def simulate_crops(label: str, rng: np.random.Generator) -> np.ndarray:
    """Two successive frames [2, height, width], cropped as a track's are, with the sky at 0."""
    size_px = np.exp(rng.uniform(np.log(6), np.log(60)))
    side_px = max(SMALLEST_CROP_PX, CROP_OVER_TARGET * size_px)
    if label == "airplane" and rng.random() < 0.15:
        pictures = [_contrail(rng)] * 2
    else:
        pictures = _views(label, CANVAS_PX * size_px / side_px, rng)
    sigma = rng.uniform(0.4, 1) * CANVAS_PX / side_px
    blurred = (cv2.GaussianBlur(each.astype(np.float32), (0, 0), sigma) for each in pictures)
    return np.stack([cv2.resize(each, (CROP_PX, CROP_PX)) for each in blurred])


def _views(label: str, extent_px: float, rng: np.random.Generator) -> list[np.ndarray]:
    lean = {"bird": 0.4, "airplane": 0.15}.get(label, 0.1)
    attitude = Rotation.from_euler("xyz", [*rng.normal(0, lean, 2), rng.uniform(0, 2 * np.pi)])
    camera = Rotation.from_euler("x", -min(rng.exponential(0.35), 1.4))
    project = (camera * attitude).as_matrix()[[0, 2]].T * (1, -1)
    build, beat = rng.integers(2**32), rng.uniform(0, 2 * np.pi)
    frames = [
        [
            (np.array(corners) @ project, radius, contrast)
            for corners, radius, contrast in _MODELS[label](
                np.random.default_rng(build).uniform, at
            )
        ]
        for at in (beat, beat + rng.uniform(0.5, 3))
    ]
    # Thin or faint parts escape the outline that sets a real crop's size, so they do here.
    solid = [c + r * s for c, r, k in frames[0] if k * r > 0.006 or len(c) > 2 for s in (-1, 1)]
    low, high = np.vstack(solid).min(axis=0), np.vstack(solid).max(axis=0)
    scale = extent_px / (high - low).max()
    pictures = []
    for parts in frames:
        picture = np.zeros((CANVAS_PX, CANVAS_PX), np.uint8)
        for corners, radius, contrast in sorted(parts, key=lambda part: part[2]):
            points = (((corners - (low + high) / 2) * scale + CANVAS_PX / 2) * 16).astype(np.int32)
            width = 2 * radius * scale
            cv2.polylines(
                picture, [points], True, 255 * contrast * min(width + 0.3, 1),
                max(round(width), 1), cv2.LINE_AA, 4,
            )  # fmt: skip
            if len(corners) > 2:
                cv2.fillPoly(picture, [points], 255 * contrast, cv2.LINE_AA, 4)
        pictures.append(picture)
    return pictures


def _contrail(rng: np.random.Generator) -> np.ndarray:
    """A high airplane shows as little but the one or two streaks behind it."""
    y, x = np.mgrid[:CANVAS_PX, :CANVAS_PX] - CANVAS_PX / 2
    turned = (x + 1j * y) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    behind = turned.real + rng.uniform(0, 30)
    width = rng.uniform(1, 5) * (1 + np.abs(behind) / 80)
    across = np.abs(turned.imag) - rng.choice([0, 1.1]) * width
    fading = np.exp(-np.abs(behind) / np.where(behind > 0, rng.uniform(25, 150), 2))
    return 255 * fading * np.exp(-((across / width) ** 2))
