"""Drawn backdrops in grey: clouds, foliage, branches, buildings, roads and lettering."""

import cv2
import numpy as np

Size = tuple[int, int]
"""Width and height."""


def billows(size: Size, coarsest: int, roughness: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit spread with detail at every scale."""
    field: np.ndarray = rng.standard_normal((coarsest, coarsest), np.float32)
    weight = 1.0
    while len(field) < max(size) / 2:
        weight *= roughness
        field = cv2.resize(field, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        field = field + weight * rng.standard_normal(field.shape, np.float32)
    field = cv2.resize(field, size, interpolation=cv2.INTER_CUBIC)
    return (field - field.mean()) / field.std()


def sky(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Clear, overcast, or with clouds from wisps to sharp cumulus."""
    down = np.linspace(-0.5, 0.5, size[1], dtype=np.float32)[:, None]
    picture = rng.uniform(50, 215) + rng.normal(0, 35) * down + np.zeros(size[::-1], np.float32)
    picture += billows(size, 3, 0.45, rng) * rng.exponential(5)
    if rng.random() < 0.65:
        field = billows(size, int(rng.integers(3, 12)), rng.uniform(0.45, 0.7), rng)
        cover = ((field - rng.uniform(-0.5, 2)) * np.exp(rng.uniform(-0.5, 2))).clip(0, 1)
        lit = np.roll(field, 6, axis=0) - field
        cloud = picture.mean() + rng.normal(30, 55) + rng.uniform(0, 35) * lit
        picture += cover * (cloud - picture)
    return picture.clip(0, 255).astype(np.uint8)


def _foliage(picture: np.ndarray, rng: np.random.Generator) -> None:
    height, width = picture.shape
    level, spread, leaf = rng.uniform(20, 150), rng.uniform(8, 45), rng.uniform(1, 6)
    shade = billows((width, height), 8, 0.6, rng)
    tall = rng.choice([1, 1, 5])
    for x, y, radius, tone, turn in rng.random((2500, 5)).tolist():
        at = int(x * width), int(y * height)
        grey = level + spread * (2 * tone - 1 + shade.item(at[::-1]) / 2)
        axes = max(int(leaf * radius), 1), int(leaf * tall * (0.5 + radius))
        cv2.ellipse(picture, at, axes, 180 * turn / tall, 0, 360, grey, -1)


def _branches(picture: np.ndarray, rng: np.random.Generator) -> None:
    height, width = picture.shape
    grey, leafy = rng.uniform(10, 90), rng.random() < 0.5
    tips = [
        (complex(x * width, height), -1j * height * rng.uniform(0.1, 0.3)) for x in rng.random(3)
    ]
    for thickness in (7, 5, 3, 2, 1, 1, 1):
        grown = []
        for start, step in tips:
            end = start + step
            ends = [(int(each.real), int(each.imag)) for each in (start, end)]
            cv2.line(picture, ends[0], ends[1], grey, thickness, cv2.LINE_AA)
            if leafy and thickness == 1:
                cv2.ellipse(picture, ends[1], (5, 2), rng.uniform(0, 180), 0, 360, grey, -1)
            grown += [(end, step * np.exp(-0.3 + 1j * turn)) for turn in rng.normal(0, 0.5, 2)]
        tips = grown


def _buildings(picture: np.ndarray, rng: np.random.Generator) -> None:
    height, width = picture.shape
    for _ in range(rng.integers(2, 12)):
        left, top = int(rng.uniform(-0.2, 1) * width), int(rng.uniform(-0.2, 0.8) * height)
        right, grey = left + int(rng.uniform(0.08, 0.6) * width), rng.uniform(20, 235)
        cv2.rectangle(picture, (left, top), (right, height), grey, -1)
        pitch = rng.integers(8, 70, 2)
        pane, glass = (pitch * rng.uniform(0.3, 0.9, 2)).astype(int), rng.uniform(0, 200)
        for x in range(left + 3, right - pane[0], pitch[0]):
            for y in range(top + 5, height, pitch[1]):
                cv2.rectangle(
                    picture, (x, y), (x + pane[0], y + pane[1]), glass + 30 * rng.random(), -1
                )


def _road(picture: np.ndarray, rng: np.random.Generator) -> None:
    height, width = picture.shape
    picture[:] = (rng.uniform(50, 160) + 6 * billows((width, height), 4, 0.8, rng)).clip(0, 255)
    far = np.array([rng.uniform(-0.5, 1.5) * width, -rng.exponential(1) * height])
    grey, stripe = rng.uniform(150, 250), rng.choice([2, 3, 5, 18])
    for x in np.arange(-width, 2 * width, rng.uniform(0.1, 0.4) * width):
        marks = np.linspace((x, height), far, 40).astype(int).tolist()
        for start, end in zip(
            marks[:: (step := rng.choice([1, 2, 3]))], marks[1::step], strict=False
        ):
            cv2.line(picture, start, end, grey, stripe, cv2.LINE_AA)


def _hills(picture: np.ndarray, rng: np.random.Generator) -> None:
    height, width = picture.shape
    for level in np.sort(rng.uniform(0, 0.9, 3)):
        ridge = height * (level + 0.08 * billows((width, 4), 3, 0.55, rng)[0])
        rock = rng.uniform(30, 190) + rng.exponential(12) * billows((width, height), 6, 0.8, rng)
        below = np.arange(height)[:, None] > ridge
        picture[below] = rock.clip(0, 255)[below]


def letter(picture: np.ndarray, rng: np.random.Generator, middle: complex | None = None) -> None:
    """A caption, a logo or a time stamp: anywhere, or filling the middle."""
    height, width = picture.shape
    text = "".join(
        rng.choice(list("0123456789:/-  ACEHKMTXYaaeegkmnorstuwy+"), rng.integers(1, 18))
    )
    font = int(
        rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX])
    )
    (long, tall), _ = cv2.getTextSize(text, font, 1, 2)
    size = rng.uniform(0.3, 0.9)
    at = complex(rng.uniform(0, 0.7) * width, rng.uniform(0.05, 1) * height)
    if middle is not None:
        size = rng.uniform(0.5, 1) * width / max(long, tall)
        at = middle - size * complex(long, -tall) / 2
    grey, corner = 255 * int(picture.mean() < rng.uniform(90, 230)), (int(at.real), int(at.imag))
    if rng.random() < 0.4:
        for dx, dy in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            cv2.putText(
                picture,
                text,
                (corner[0] + dx, corner[1] + dy),
                font,
                size,
                255 - grey,
                2,
                cv2.LINE_AA,
            )
    cv2.putText(picture, text, corner, font, size, grey, int(rng.integers(1, 3)), cv2.LINE_AA)


def blot(picture: np.ndarray, at: complex, radius: float, rng: np.random.Generator) -> None:
    """A wisp of cloud, a tuft of leaves, or a drop that is lit on one side."""
    height, width = picture.shape
    y, x = np.ogrid[:height, :width]
    place = (x + 1j * y - at) * np.exp(1j * rng.normal(0, 0.7)) / radius
    field = 1 - np.hypot(place.real, place.imag * rng.lognormal(0.2, 0.4))
    ragged = rng.random() < 0.7
    field += (
        billows((width, height), 5, rng.uniform(0.5, 0.9), rng)
        * rng.uniform(0.15, 0.45)
        * (0.3 + 0.7 * ragged)
    )
    cover = (field * np.exp(rng.uniform(0, 2.3))).clip(0, 1)
    if not ragged:
        cover -= rng.uniform(0.5, 1.4) * np.roll(cover, max(round(radius / 4), 1), rng.integers(2))
    contrast = rng.uniform(20, 110) * (1 if picture.mean() < rng.uniform(60, 220) else -1)
    picture[:] = (picture + cover * contrast).clip(0, 255)


def land(size: Size, rng: np.random.Generator, roads: bool = True) -> np.ndarray:
    """One or two kinds of ground over a sky, which may still show."""
    picture = sky(size, rng)
    kinds = (_road, _hills, _buildings, _foliage, _branches)[not roads :]
    for index in sorted(rng.choice(len(kinds), rng.integers(1, 3), replace=False)):
        kinds[index](picture, rng)
    if rng.random() < 0.3:
        letter(picture, rng)
    grain = billows(size, 8, rng.uniform(0.6, 1), rng) * rng.uniform(0, 9)
    return cv2.GaussianBlur(picture + grain, (3, 3), 0.6).clip(0, 255).astype(np.uint8)
