"""Gives each track a memory of its last few windows."""

import numpy as np

from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.video.records import Measures, Tracks
from skyfuse.sensors.video.trails import Joiner

REMEMBERED = 4
"""Earlier windows. Over ten seconds an airplane holds its course, and a drone does not."""


class Memory:
    def __init__(self) -> None:
        self._joiner = Joiner()
        self._notes: dict[int, list[np.ndarray]] = {}

    def recall(self, span: Span, tracks: Tracks) -> np.ndarray:
        """A bridging window is looked at only now and then, so it neither has nor leaves one."""
        history = np.zeros((len(tracks), *Measures.shapes()["history"]), np.float32)
        if span.bridging:
            return history
        times = np.full(len(tracks), span.first_s / WINDOW_S)
        notes = np.column_stack([times, tracks.velocity.mean(axis=1), np.log(tracks.size)])
        for piece in self._joiner.add(span, tracks.boxes):
            own = [*self._notes.get(piece.trail, [])[-REMEMBERED:], notes[piece.row]]
            self._notes[piece.trail] = own
            if len(own) > 1 and piece.trail in self._joiner.open:
                history[piece.row] = _summary(np.array(own))
        self._notes = {trail: self._notes[trail] for trail in self._joiner.open}
        return history


def _summary(notes: np.ndarray) -> list[float]:
    """How much is remembered; mean speed, its spread and its last change; the spread in size."""
    velocity, step = notes[:, 1:3], notes[-1] - notes[-2]
    return [
        (len(notes) - 1) / REMEMBERED,
        np.hypot(*velocity.mean(axis=0)),
        *velocity.std(axis=0, ddof=1),
        np.hypot(*step[1:3]) / max(step[0], 1),
        notes[:, 3:].std(axis=0, ddof=1).mean(),
    ]
