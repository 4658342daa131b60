"""Joins the tracks of successive windows into trails, each of one object."""

from typing import NamedTuple

import numpy as np

from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.video.settings import FPS, KEY_STEP

LONGEST_GAP_S = 2.7
KEY_S = KEY_STEP / FPS


class Piece(NamedTuple):
    """One window's part of a trail."""

    trail: int
    row: int
    """Which of the window's tracks it is."""
    boxes: np.ndarray
    """Rows of (time_s, x, y, w, h)."""


class Joiner:
    """Holds only the last piece of each trail that can still go on."""

    def __init__(self) -> None:
        self.open: dict[int, np.ndarray] = {}
        self._count = 0

    def add(self, span: Span, boxes: np.ndarray) -> list[Piece]:
        """Take in the boxes [tracks, keys, 4] of the next main window."""
        timed = {row: _timed(each, span) for row, each in enumerate(boxes)}
        timed = {row: each for row, each in timed.items() if len(each)}
        mismatches = _mismatches(list(self.open.values()), list(timed.values()))
        trails, rows = list(self.open), list(timed)
        pairs = sorted(
            (mismatches[a, b], trails[a], rows[b]) for a, b in np.argwhere(mismatches < 1)
        )
        pieces: dict[int, Piece] = {}
        for _, trail, row in pairs:
            if trail not in pieces and row in timed:
                pieces[trail] = Piece(trail, row, timed.pop(row))
        for row, each in timed.items():
            pieces[self._count] = Piece(self._count, row, each)
            self._count += 1
        latest = self.open | {trail: piece.boxes for trail, piece in pieces.items()}
        self.open = {
            trail: last
            for trail, last in latest.items()
            if span.end_s - last[-1, 0] <= LONGEST_GAP_S
        }
        return list(pieces.values())


def key_times(span: Span, count: int) -> tuple[np.ndarray, np.ndarray]:
    """When a window's key frames were taken, and which of them the window answers for."""
    times_s = span.first_s + np.arange(count) * KEY_S
    return times_s, (times_s > span.start_s - 1e-6) & (times_s < span.end_s - 1e-6)


def _timed(boxes: np.ndarray, span: Span) -> np.ndarray:
    times_s, own = key_times(span, len(boxes))
    return np.column_stack([times_s, boxes])[own & np.isfinite(boxes[:, 0])]


def _mismatches(before: list[np.ndarray], after: list[np.ndarray]) -> np.ndarray:
    """How far each piece starts from where each earlier one was heading, over what is plausible."""
    if not before or not after:
        return np.zeros((0, 0))
    end_s, end, old_velocity, old_size = np.array([_course(p[-3:], -1) for p in before]).T[
        ..., None
    ]
    start_s, start, new_velocity, new_size = np.array([_course(p[:3], 0) for p in after]).T
    gap_s = (start_s - end_s).real
    flown = (old_velocity + new_velocity) / 2 * gap_s
    # A drone can reverse between two windows, and a hand-held camera can swing.
    swerve = 1.5 * np.maximum(abs(old_velocity), abs(new_velocity)) * (gap_s + KEY_S)
    reach = 8 + np.maximum(old_size.real, new_size.real) + swerve + 6 * gap_s
    return abs(start - end - flown) / reach + 0.15 * abs(np.log(old_size.real / new_size.real))


def _course(piece: np.ndarray, at: int) -> tuple[complex, ...]:
    """The time, centre, velocity and size at one end."""
    centres = piece[:, 1] + piece[:, 3] / 2 + 1j * (piece[:, 2] + piece[:, 4] / 2)
    velocity = (centres[-1] - centres[0]) / max(piece[-1, 0] - piece[0, 0], KEY_S)
    return piece[at, 0], centres[at], velocity, piece[at, 3:].max()
