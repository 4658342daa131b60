"""A token is one track, or one microphone or radar, in one window."""

from typing import NamedTuple, Self

import numpy as np

from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.sensors.video.parts import wholes
from skyfuse.sensors.video.records import TrackInputs
from skyfuse.vocabulary import Kind, Sensor

CONTEXT_S = 16.0
"""How far back the Transformer attends. Like what follows, this is part of the model format."""
TIME, SOURCE, TRACK, ADDRESS = 0, 1, 2, 3
"""The Transformer's rows start with these columns. Log odds follow, and then the measures."""
KIND, AGE, TRAVEL, SIZE, VELOCITY = slice(0, 3), 3, 4, slice(5, 7), slice(7, 9)
EVIDENCE, NEIGHBOURS, MEASURES = slice(9, 18), slice(18, 24), 24


class Tokens(NamedTuple):
    """Those of one source in one window."""

    sensor: Sensor
    span: Span
    tracks: np.ndarray
    """The number of each. A microphone or a radar is one track."""
    log_odds: np.ndarray
    """The encoder's, of each flying class against background."""
    measures: np.ndarray
    points: np.ndarray | None = None
    """Where each lies among a lesson's examples."""
    boxes: np.ndarray | None = None
    crops: np.ndarray | None = None

    @property
    def due_s(self) -> float:
        """Windows that are due together are judged together."""
        return self.span.start_s + WINDOW_S

    def only(self, rows: np.ndarray | slice) -> Self:
        own = (None if each is None else each[rows] for each in self[2:])
        return type(self)(self.sensor, self.span, *own)  # type: ignore[arg-type]


def of_wholes(tokens: Tokens) -> np.ndarray:
    """The rows that stay once each object has one."""
    if tokens.boxes is None:
        return np.arange(len(tokens.tracks))
    log_odds = np.logaddexp.reduce(tokens.log_odds, axis=1)
    return np.flatnonzero(wholes(np.asarray(tokens.boxes, float), log_odds, tokens.tracks))


def measures_of(kind: Kind, rows: Rows) -> np.ndarray:
    """What the Transformer gets beside the log odds.

    An encoder's own description is not among it. The Transformer learns from other encoders than
    it will serve, and their descriptions have nothing in common.
    """
    measures = np.zeros((len(rows), MEASURES), np.float32)
    measures[:, list(INPUTS).index(kind)] = 1
    if isinstance(rows, TrackInputs):
        velocity = rows.series[..., :2].mean(axis=1, dtype=np.float32)
        measures[:, AGE:] = np.hstack(
            [rows.life, rows.size, velocity, rows.evidence, rows.neighbours]
        )
    return measures
