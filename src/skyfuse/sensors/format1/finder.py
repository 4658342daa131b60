"""Proposes small targets in a frame, without learning, so that no split can leak through it.

A target is a spot that stands out from its surroundings, or from where they were a moment
before, by much more than the clutter in a ring around it does. Bright and dark count alike.
"""

from typing import NamedTuple

import cv2
import numpy as np

SPOT_PX = 9
"""The widest spot that one pyramid level sees. Each further level doubles it."""
SMALLEST_LEVEL_PX = 24
RING_BLOCKS = (3, 9)
"""Inner and outer side of the ring, in blocks of 4 x 4 pixels."""
WEAKEST = 1.6
PER_MAP = 8
PER_FRAME = 14

_SPOT = np.ones((SPOT_PX, SPOT_PX), np.uint8)
_NEAR = np.ones((3, 3), np.uint8)
_CELL = np.ones((2, 2), np.uint8)
_PEAK = np.ones((5, 5), np.uint8)


class Proposal(NamedTuple):
    score: float
    """Contrast over clutter."""
    x: float
    y: float
    level: int
    sign: int
    """+1 if brighter than its surroundings, -1 if darker."""
    change: float
    """Change against neighbouring frames, over the change in the ring."""


def propose(frames: list[np.ndarray], path: np.ndarray, noise_floor: float) -> list[list[Proposal]]:
    """The best proposals of each frame. `path` is the backdrop's offset in each."""
    smooth = [cv2.GaussianBlur(frame, (3, 3), 0) for frame in frames]
    envelopes = [(cv2.erode(frame, _NEAR), cv2.dilate(frame, _NEAR)) for frame in smooth]
    proposals = []
    for index, frame in enumerate(smooth):
        others = [(index + step) % len(frames) for step in (-3, 3)]
        changes = [_change(frame, envelopes[other], path[index] - path[other]) for other in others]
        change = _over_clutter(cv2.min(*changes), 2 * noise_floor)
        proposals.append(_strongest_apart(_spots(frame, change, noise_floor)))
    return proposals


def _change(
    frame: np.ndarray, envelope: tuple[np.ndarray, np.ndarray], shift: np.ndarray
) -> np.ndarray:
    """How far each pixel lies outside what another frame held within a pixel of that place."""
    low, high = envelope
    dx, dy = np.rint(shift).astype(int)
    height, width = frame.shape
    change = np.zeros_like(frame)
    if abs(dx) < width and abs(dy) < height:
        here = np.s_[max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)]
        there = np.s_[max(-dy, 0) : height + min(-dy, 0), max(-dx, 0) : width + min(-dx, 0)]
        change[here] = cv2.max(
            cv2.subtract(frame[here], high[there]), cv2.subtract(low[there], frame[here])
        )
    return change


def _over_clutter(response: np.ndarray, noise_floor: float) -> np.ndarray:
    """Each cell's strongest response over the root mean square of those in its ring."""
    pooled = cv2.dilate(response, _CELL, anchor=(0, 0))
    cells = pooled[::2, ::2].astype(np.float32)
    if min(cells.shape) < 2:
        return np.zeros_like(cells)
    power = cv2.resize(cells * cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    inner, outer = RING_BLOCKS
    weight = 1 / (outer**2 - inner**2)
    ring = cv2.addWeighted(
        cv2.blur(power, (outer, outer)), outer**2 * weight,
        cv2.blur(power, (inner, inner)), -(inner**2) * weight,
        noise_floor**2,
    )  # fmt: skip
    return cells * cv2.resize(1 / cv2.sqrt(ring), cells.shape[::-1])


def _peaks(scores: np.ndarray) -> list[tuple[int, int]]:
    flat = np.flatnonzero((scores > WEAKEST) & (scores == cv2.dilate(scores, _PEAK)))
    best = flat[np.argsort(-scores.ravel()[flat], kind="stable")[:PER_MAP]]
    return [divmod(index, scores.shape[1]) for index in best.tolist()]


def _spots(frame: np.ndarray, change: np.ndarray, noise_floor: float) -> list[Proposal]:
    found = []
    level = 0
    while min(frame.shape) >= SMALLEST_LEVEL_PX:
        # Top hats answer to spots and not to edges, so a horizon or a wall stays quiet.
        bright = cv2.morphologyEx(frame, cv2.MORPH_TOPHAT, _SPOT)
        dark = cv2.morphologyEx(frame, cv2.MORPH_BLACKHAT, _SPOT)
        scores = _over_clutter(cv2.max(bright, dark), noise_floor)
        if level == 0:
            scores = cv2.max(scores, change)
        scale = 2**level
        for row, column in _peaks(scores):
            y, x = 2 * row, 2 * column
            cell = np.s_[y : y + 2, x : x + 2]
            near = change[
                max(row - 1, 0) * scale : (row + 2) * scale,
                max(column - 1, 0) * scale : (column + 2) * scale,
            ]
            found.append(
                Proposal(
                    score=float(scores[row, column]),
                    x=(x + 0.5) * scale,
                    y=(y + 0.5) * scale,
                    level=level,
                    sign=1 if bright[cell].max() > dark[cell].max() else -1,
                    change=float(near.max()),
                )
            )
        frame = cv2.pyrDown(frame)
        level += 1
    return found


def _strongest_apart(found: list[Proposal]) -> list[Proposal]:
    """One proposal for each object, from the level at which it stands out most."""
    kept: list[Proposal] = []
    for new in sorted(found, reverse=True):
        for old in kept:
            reach = 4 + (3 << max(new.level, old.level))
            if abs(new.x - old.x) <= reach and abs(new.y - old.y) <= reach:
                break
        else:
            kept.append(new)
            if len(kept) == PER_FRAME:
                break
    return kept
