"""Sums up how each track has flown in its last few windows."""

import numpy as np

from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.video.records import Measures, TrackFeatures

REMEMBERED = 4
"""Earlier windows. Over ten seconds an airplane holds its course, and a drone does not."""


class History:
    def __init__(self) -> None:
        self._notes: dict[int, list[np.ndarray]] = {}

    def recall(self, span: Span, tracks: TrackFeatures) -> np.ndarray:
        """A bridging window has only new tracks, so it neither has nor leaves a history."""
        history = np.zeros((len(tracks), *Measures.shapes()["history"]), np.float32)
        if span.bridging:
            return history
        times = np.full(len(tracks), now := span.first_s / WINDOW_S)
        notes = np.column_stack([times, tracks.velocity.mean(axis=1), np.log(tracks.size)])
        earlier = {n: own for n, own in self._notes.items() if now - own[-1][0] <= REMEMBERED}
        self._notes = dict(earlier)
        # The best of an object's rows comes last, and is the one that is remembered.
        for row, track in reversed(list(enumerate(tracks.track.tolist()))):
            own = self._notes[track] = [*earlier.get(track, [])[-REMEMBERED:], notes[row]]
            if len(own) > 1:
                history[row] = _summary(np.array(own))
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
