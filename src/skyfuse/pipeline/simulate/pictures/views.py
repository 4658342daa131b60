"""Whole views in which one target flies among other things, with what it covers."""

import cv2
import numpy as np

from skyfuse.pipeline.simulate.pictures import scenery
from skyfuse.pipeline.simulate.pictures.sprites import (
    DECOYS,
    TARGETS,
    Paint,
    build,
    choose_paint,
    lay,
    photograph,
)
from skyfuse.vocabulary import DRONE


def view_of(side_px: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An RGB picture, and the target's share of each pixel."""
    picture = (scenery.land if rng.random() < 0.6 else scenery.sky)((side_px, side_px), rng)
    for name in [*rng.choice([*DECOYS], rng.integers(3)), rng.choice([*TARGETS, DRONE])]:
        size_px = side_px * np.exp(rng.uniform(-2.4, -0.1 if name in TARGETS else -0.9))
        (sprite,) = photograph(
            name, build(name, [rng.uniform(0, 2 * np.pi)], rng), 1.3 * size_px, rng
        )
        place = complex(*rng.uniform(0.4 * size_px, side_px - 0.4 * size_px, 2))
        scale = size_px / max(sprite.box[2:])
        lay(picture, sprite, choose_paint(picture.mean(), picture.std(), rng), place, scale)
    lay(cover := np.zeros_like(picture), sprite, Paint(255, 255), place, scale)
    shares = cover / np.float32(255)
    tints = rng.normal(0, 14, (3, 2, 3)) + rng.normal(0, 12, 3)
    tinted = picture[..., None] + cv2.resize(tints, (side_px, side_px)) * (1 - shares[..., None])
    soft = cv2.GaussianBlur(tinted.clip(0, 255).astype(np.uint8), (0, 0), rng.uniform(0.4, 1.5))
    return soft, shares
