"""A token is one track, or one microphone or radar, in one window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.sensors.video.parts import wholes
from skyfuse.sensors.video.records import TrackInputs
from skyfuse.vocabulary import Kind, Sensor

if TYPE_CHECKING:
    from skyfuse.engine.verifier.head import Look

CONTEXT_S = 16.0
"""How far back the Transformer attends. Like what follows, this is part of the model format."""
TIME, SOURCE, TRACK, ADDRESS = 0, 1, 2, 3
"""The Transformer's rows start with these columns. Log odds follow, and then the measures."""
KIND, AGE, TRAVEL, SIZE, VELOCITY = slice(0, 3), 3, 4, slice(5, 7), slice(7, 9)
EVIDENCE, NEIGHBOURS, MEASURES = slice(9, 18), slice(18, 24), 24
CHANGE, SALIENCE = EVIDENCE.start + 1, EVIDENCE.start + 4
IN_COLOUR = EVIDENCE.start
"""A look's token is of no kind. Beside its track's size it has only this measure."""
UNDESCRIBED, NOWHERE = -4.0, 1e3
"""The log odds and the point of a track that the verifier started, and no encoder has seen."""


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
    looks: np.ndarray | None = None
    descriptions: np.ndarray | None = None
    """The verifier's log odds for each track, and its description. NaN where it has not looked."""

    @property
    def due_s(self) -> float:
        """Windows that are due together are judged together."""
        return self.span.start_s + WINDOW_S

    @property
    def flies(self) -> np.ndarray:
        """The encoder's log odds of that."""
        return np.logaddexp.reduce(self.log_odds, axis=1)

    @property
    def looked(self) -> np.ndarray:
        """The rows that the verifier has answered for."""
        return looked_at(self.looks)

    @property
    def belief(self) -> np.ndarray:
        """The encoder's log odds of flying, or the verifier's where those are higher."""
        flies = self.flies
        if self.looks is not None:
            said = np.logaddexp.reduce(self.looks[self.looked], axis=1)
            flies[self.looked] = np.maximum(flies[self.looked], said)
        return flies

    def with_looks(self, looks: Sequence["Look | None"]) -> Self:
        if not (first := next(filter(None, looks), None)):
            return self
        none = first._replace(
            log_odds=first.log_odds * np.nan, description=first.description * np.nan
        )
        return self._replace(
            looks=np.array([(each or none).log_odds for each in looks], np.float32),
            descriptions=np.array([(each or none).description for each in looks]),
        )

    def wholes(self) -> Self:
        return self.only(of_wholes(self))

    def only(self, rows: np.ndarray | slice) -> Self:
        own = (None if each is None else each[rows] for each in self[2:])
        return type(self)(self.sensor, self.span, *own)  # type: ignore[arg-type]


def of_wholes(tokens: Tokens) -> np.ndarray:
    """The rows that stay once each object has one."""
    if tokens.boxes is None:
        return np.arange(len(tokens.tracks))
    return np.flatnonzero(wholes(np.asarray(tokens.boxes, float), tokens.flies, tokens.tracks))


def joined(one: Tokens, other: Tokens) -> Tokens:
    """Of one window."""
    both = zip(one[2:], other[2:], strict=True)
    own = (None if first is None else np.concatenate([first, second]) for first, second in both)
    return Tokens(one.sensor, one.span, *own)  # type: ignore[arg-type]


def of_the_verifier(
    like: Tokens, track: int, life: tuple[float, float], boxes: np.ndarray, crop: np.ndarray
) -> Tokens:
    """The token of a track that the verifier started. `life` is its age and its travel."""
    measures = np.zeros((1, MEASURES), np.float32)
    measures[0, [list(INPUTS).index("track"), AGE, TRAVEL]] = 1, *life
    measures[0, SIZE] = np.log(np.nanmax(boxes[:, 2:], axis=0))
    log_odds = np.full((1, like.log_odds.shape[1]), UNDESCRIBED, np.float32)
    points = None if like.points is None else np.full((1, like.points.shape[1]), NOWHERE)
    own = np.array([track]), log_odds, measures, points, boxes[None], crop[None]
    return Tokens(like.sensor, like.span, *own)


def looked_at(looks: np.ndarray | None) -> np.ndarray:
    return np.zeros(0, int) if looks is None else np.flatnonzero(np.isfinite(looks[:, 0]))


def look_measures(of_tracks: np.ndarray, in_colour: np.ndarray | bool) -> np.ndarray:
    """Those of the verifier's tokens, from those of their tracks."""
    measures = np.zeros_like(of_tracks)
    measures[:, SIZE], measures[:, IN_COLOUR] = of_tracks[:, SIZE], in_colour
    return measures


def own_recent(new: np.ndarray, every: np.ndarray, within_s: float) -> np.ndarray:
    """Of the Transformer's rows [new, every]: those of the same track in the last seconds."""
    late_s = new[:, None, TIME] - every[:, TIME]
    same = (new[:, None, [SOURCE, TRACK]] == every[:, [SOURCE, TRACK]]).all(axis=2)
    return same & (late_s >= 0) & (late_s < within_s)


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
