"""Single pictures of targets and of clutter, framed as the detector frames a track."""

import cv2
import numpy as np

from skyfuse.pipeline.simulate.pictures import scenery
from skyfuse.pipeline.simulate.pictures.sprites import (
    DECOYS,
    TARGETS,
    Sprite,
    build,
    choose_paint,
    lay,
    photograph,
    shrunk,
)
from skyfuse.sensors.video.records import SUBJECTS
from skyfuse.sensors.video.settings import PICTURE_OVER_TARGET, PICTURE_PX, SMALLEST_PICTURE_PX

_SHARES = (0.18, 0.16, 0.19, 0.18, 0.25, 0.04)
_BACKDROP = (384, 384)
_VIEWS_A_MODEL = 6
_SPRITE_PX = 130
_TRAILS = 0.2
"""Of airplanes in the sky. Otherwise a trail's thin line is taken for a gliding bird."""


def portraits(count: int, seed: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Pictures in which the subject is mostly dark, and the index of each one's subject."""
    rng = np.random.default_rng(seed)
    backdrops = [
        [draw(_BACKDROP, rng) for _ in range(count // 120 + 1)]
        for draw in (scenery.sky, scenery.land)
    ]
    pictures: list[np.ndarray] = []
    subjects = np.repeat(rng.choice(len(SUBJECTS), count, p=_SHARES), _VIEWS_A_MODEL)[:count]
    for subject in subjects[::_VIEWS_A_MODEL]:
        kind = SUBJECTS[subject]
        name = (
            kind if kind in TARGETS else str(rng.choice([*(TARGETS if kind == "part" else DECOYS)]))
        )
        poses = build(name, [rng.uniform(0, 2 * np.pi)], rng)
        for _ in range(_VIEWS_A_MODEL // 2):
            sprite = photograph(name, poses, _SPRITE_PX, rng)[0]
            pictures += [_portrait(kind, sprite, backdrops, rng) for _ in range(2)]
    return np.stack(pictures[:count]), subjects


def _portrait(
    kind: str, sprite: Sprite, backdrops: list[list[np.ndarray]], rng: np.random.Generator
) -> np.ndarray:
    size_px = np.exp(rng.uniform(np.log(6), np.log(130)))
    side = max(SMALLEST_PICTURE_PX, PICTURE_OVER_TARGET * size_px * rng.lognormal(0, 0.2))
    size_px, side = size_px * min(72 / side, 1), round(min(side, 72))
    on_land = rng.random() < (0.55 if kind == "clutter" else 0.08 + 0.3 * (size_px > 20))
    choices = backdrops[int(on_land)]
    bare = kind == "clutter" and rng.random() < 0.7
    picture = _patch(choices[rng.integers(len(choices))], side, 6 if bare else 1, rng)
    if kind in TARGETS:  # What no one could see teaches nothing.
        level, spread = picture.mean(), picture.std()
        picture = (level + (picture - level) * min(size_px / 2.5 / (spread + 1), 1)).astype(
            np.uint8
        )
    behind, may_trail = picture.copy(), not on_land and size_px > 10 and picture.mean() < 225
    at = complex(*rng.normal(side / 2 - 0.5, 0.045 * side, 2))
    if bare and (mark := rng.random()) < (0.1 if on_land else 0.75):
        if mark < 0.15:
            scenery.letter(picture, rng, at)
        else:
            scenery.blot(picture, at, size_px / 2, rng)
        bare = False
    elif kind == "airplane" and may_trail and rng.random() < _TRAILS:
        _trail(picture, at, size_px, rng)
    elif not bare:
        if kind == "part":
            size_px *= rng.uniform(2.8, 5)
        sprite = shrunk(sprite, min(1.5 * size_px / max(sprite.box[2:]), 1))
        scale = size_px / max(sprite.box[2:])
        if kind == "part":
            y, x = rng.choice(np.argwhere(sprite.layers[..., 1] >= sprite.layers[..., 1].max() / 2))
            sprite = sprite._replace(box=(int(x), int(y), 1, 1))
        paint = choose_paint(float(picture.mean()), float(picture.std()), rng)
        if kind == "airplane" and rng.random() < 0.15:
            _contrail(picture, at, size_px, rng)
        lay(picture, sprite, paint, at, scale, rng.normal(0, 0.08))
    lighter = picture.mean() > behind.mean() if not bare else rng.random() < 0.5
    picture = _through_a_camera(picture, rng)
    if bare and not on_land and side < 1.3 * SMALLEST_PICTURE_PX:  # A bad pixel, behind the lens.
        first, lighter = (side - (width := rng.integers(1, 4))) // 2, picture.mean() < 128
        picture[first : first + width, first : first + width] = 255 * lighter
    picture = cv2.resize(picture, (PICTURE_PX, PICTURE_PX))
    picture = 255 - picture if lighter != (rng.random() < 0.06) else picture
    return picture[:, :: rng.choice([-1, 1])]


def _patch(backdrop: np.ndarray, side: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Of several, the one whose middle stands out most, as the detector would choose."""
    span = min(round(side * np.exp(rng.uniform(-0.3, 1.3))), len(backdrop))
    patches = [
        cv2.resize(backdrop[y : y + span, x : x + span], (side, side), interpolation=cv2.INTER_AREA)
        for x, y in rng.integers(len(backdrop) - span + 1, size=(tries, 2))
    ]
    middle = np.s_[side // 3 : -side // 3, side // 3 : -side // 3]
    return max(patches, key=lambda each: abs(cv2.mean(each[middle])[0] - cv2.mean(each)[0]))


def _contrail(picture: np.ndarray, at: complex, size_px: float, rng: np.random.Generator) -> None:
    heading, trail = np.exp(2j * np.pi * rng.random()), picture.copy()
    for side in (-0.12j, 0.12j):
        ends = [at + heading * size_px * (along + side) for along in (0.4, 4)]
        start, end = ((round(each.real), round(each.imag)) for each in ends)
        cv2.line(trail, start, end, 255, max(round(size_px / 12), 1), cv2.LINE_AA)
    cv2.addWeighted(trail, 0.4, picture, 0.6, 0, picture)


def _trail(picture: np.ndarray, at: complex, size_px: float, rng: np.random.Generator) -> None:
    """Of an airliner that is a speck or unseen. Its head is in view, and it fades or leaves."""
    way = np.exp(2j * np.pi * rng.random())
    head = at - way * size_px * rng.choice(
        [rng.uniform(0.3, 0.7), rng.uniform(0, 0.3)], p=(0.7, 0.3)
    )
    y, x = np.indices(picture.shape)
    place = (x + 1j * y - head) / way
    age = (place.real / (size_px * rng.uniform(1, 4))).clip(0, 1)
    width = rng.uniform(0.5, 1.3) + age * rng.uniform(0, 0.08) * size_px
    apart = width * rng.choice([0, 0, 1.3])
    shape = np.exp(-(((np.abs(place.imag) - apart) / width) ** 2)) * (1 - age) ** 0.7
    shape *= (place.real / 2).clip(0, 1)
    shape += rng.choice([0, rng.uniform(0.3, 1.5)]) * np.exp(-(np.abs(place + 2) ** 2) / 2)
    picture[:] = (picture + np.exp(rng.uniform(2.5, 4.6)) * shape).clip(0, 255)


def _through_a_camera(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blur, a camera's own sharpening, grain and compression."""
    blur_px = 0.35 + rng.exponential(0.35)
    soft: np.ndarray = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), blur_px)
    if rng.random() < 0.4:
        soft += rng.uniform(0.3, 1.5) * (soft - cv2.GaussianBlur(soft, (0, 0), rng.uniform(1, 2.5)))
    soft += rng.standard_normal(soft.shape, np.float32) * rng.exponential(1.5)
    picture = soft.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        _, packed = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))]
        )
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    return picture
