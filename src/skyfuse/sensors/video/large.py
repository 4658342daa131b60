"""Large detections: whole objects of any size.

Against the sky an object is an island of edges, with calm all around. Against trees or a wall it
is an island of change, or a patch that is darker or lighter than all around it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from skyfuse.sensors.video.detections import overlaps, strongest_first, without_rivals
from skyfuse.sensors.video.keys import Key

WORKING_PX = 400
EDGES_GREY = (10, 26, 64)
"""An object with crisp edges parts from a softer cloud behind it at one of the higher steps."""
CHANGE_GREY = 12
TONES = (0.04, 0.12, 0.3)
"""The shares of the picture that count as dark, and as light."""
BUSY = 0.1
"""The share of the picture that must be edges, for patches to be worth seeking."""
SMALLEST_PX = 14
WEAKEST = 2.5
A_FRAME = 8

Box = tuple[int, int, int, int]


def detect_large(key: Key, change: np.ndarray, noise_floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The islands of edges, and those that stand out from a busy backdrop."""
    level = key.level_within(WORKING_PX)
    picture = key.pyramid[level]
    edges = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    change = cv2.resize(change, picture.shape[::-1])

    def best(found: list[tuple[Box, np.ndarray, float]]) -> np.ndarray:
        lines = []
        for box, mask, score in sorted(found, key=lambda each: -each[2])[: 3 * A_FRAME]:
            (x, y, w, h), px = box, 2**level
            moved = _inside(change, box, mask) / (_around(change, box) + 2)
            sign = np.sign(_inside(picture, box, mask) - _around(picture, box))
            centre = (x + w / 2) * px - 0.5, (y + h / 2) * px - 0.5
            lines.append((*centre, max(w - 3, 1) * px, max(h - 3, 1) * px, score, moved, sign))
        islands = strongest_first([np.reshape(lines, (-1, 7))])
        boxes = np.column_stack([islands[name] for name in "xywh"])
        boxes[:, :2] -= boxes[:, 2:] / 2
        return without_rivals(islands, overlaps(boxes[:, None], boxes)[1] > 0.5)[:A_FRAME]

    def islands(strength: np.ndarray, mask: np.ndarray) -> Iterator[tuple[Box, np.ndarray, float]]:
        for box in _boxes(mask):
            score = _inside(strength, box, mask) / (_around(strength, box) + 2 * noise_floor)
            if score > WEAKEST:
                yield box, mask, score

    calm = [each for step in EDGES_GREY for each in islands(edges, _joined(edges > step, 3))]
    if np.count_nonzero(edges > EDGES_GREY[0]) < BUSY * edges.size:
        return best(calm), best([])
    moving = [
        each for gap in (5, 17) for each in islands(change, _joined(change > CHANGE_GREY, gap))
    ]
    return best(calm), best([*moving, *_patches(picture, edges)])


def _patches(picture: np.ndarray, edges: np.ndarray) -> Iterator[tuple[Box, np.ndarray, float]]:
    """The larger, the better: small ones are the spots' job. What leaves the picture is scenery."""
    tones = np.sort(picture[::4, ::4], axis=None)
    for share in TONES:
        place = int(share * len(tones))
        for raw in (picture < tones[place], picture > tones[-1 - place]):
            mask = _joined(raw, 3)
            for box in _boxes(mask, 1.5 * SMALLEST_PX):
                x, y, w, h = box
                if min(x, y, mask.shape[1] - x - w, mask.shape[0] - y - h) == 0:
                    continue
                contrast = abs(_inside(picture, box, raw.view(np.uint8)) - _around(picture, box))
                score = contrast / (_around(edges, box) + 8) * (min(w, h) / 6) ** 0.5
                if score > WEAKEST:
                    yield box, mask, score


def _joined(mask: np.ndarray, gap_px: int) -> np.ndarray:
    """With its gaps bridged, and a pixel wider all round."""
    wide = cv2.dilate(mask.view(np.uint8), np.ones((gap_px,) * 2, np.uint8))
    return cv2.erode(wide, np.ones((gap_px - 2,) * 2, np.uint8)) if gap_px > 3 else wide


def _boxes(mask: np.ndarray, smallest_px: float = SMALLEST_PX) -> Iterator[Box]:
    """Not of what spans the picture, as a horizon does, or is as thin as a wire."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for x, y, w, h in map(cv2.boundingRect, outlines):
        spans = w >= 0.98 * mask.shape[1] or (
            h >= 0.98 * mask.shape[0] and (x == 0 or x + w == mask.shape[1])
        )
        if smallest_px <= max(w, h) <= 8 * min(w, h) and not spans:
            yield x, y, w, h


def _inside(picture: np.ndarray, box: Box, mask: np.ndarray) -> float:
    x, y, w, h = box
    return cv2.mean(picture[y : y + h, x : x + w], mask[y : y + h, x : x + w])[0]


def _around(picture: np.ndarray, box: Box) -> float:
    """The mean of a band around a box."""
    x, y, w, h = box
    band = 3 + max(w, h) // 8
    outer = picture[max(y - band, 0) : y + h + band, max(x - band, 0) : x + w + band]
    total = cv2.sumElems(outer)[0] - cv2.sumElems(picture[y : y + h, x : x + w])[0]
    return total / max(outer.size - w * h, 1)
