"""A recording's tokens as one table, which can be cut, moved in time and made to last."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from skyfuse.engine.tokens import AGE, MEASURES, TRAVEL, Tokens
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.video.settings import KEYS
from skyfuse.vocabulary import CAMERAS, Sensor

UNSURE, CLUTTER = -1, 0
"""Other labels count the flying classes from 1."""


class Stream(NamedTuple):
    """A row for each token."""

    due_s: np.ndarray
    """Whole seconds. Main windows are due at the even ones."""
    tracks: np.ndarray
    log_odds: np.ndarray
    measures: np.ndarray
    labels: np.ndarray
    boxes: np.ndarray
    looks: np.ndarray
    """The verifier's log odds, or NaN."""
    in_colour: np.ndarray

    @classmethod
    def of(cls, windows: Iterable[tuple[Tokens, np.ndarray]], order: list[str]) -> Self:
        numbers = {name: number for number, name in enumerate(order)}
        return cls.joined(
            [
                cls(
                    np.full(count := len(labels), round(tokens.due_s)),
                    tokens.tracks,
                    tokens.log_odds,
                    tokens.measures.reshape(count, MEASURES),
                    np.array([numbers.get(each, UNSURE) for each in labels], int),
                    np.zeros((count, KEYS, 4), np.float32)
                    if tokens.boxes is None
                    else tokens.boxes,
                    tokens.log_odds * np.nan if tokens.looks is None else tokens.looks,
                    np.full(count, tokens.sensor == "visible"),
                )
                for tokens, labels in windows
            ]
        )

    @classmethod
    def joined(cls, parts: Sequence["Stream"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def flies(self) -> np.ndarray:
        return np.logaddexp.reduce(self.log_odds, axis=1)

    def only(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))

    def during(self, start_s: int, end_s: int) -> Self:
        """From its beginning, and then back and forth through its main windows while they last."""
        main_s = np.arange(2, self.due_s.max(initial=2) + 1, 2)
        turns_s, parts = (
            np.append(main_s[-2:0:-1], main_s[1:]) if len(main_s) > 1 else main_s,
            [self],
        )
        for number, due_s in enumerate(range(main_s[-1] + 2, end_s - start_s + 1, 2)):
            again = self.only(self.due_s == turns_s[number % len(turns_s)])
            again.measures[:, AGE] += (due_s - again.due_s) * (again.measures[:, AGE] > 0)
            same = again.tracks[:, None] == self.tracks
            farthest = (same * self.measures[:, TRAVEL]).max(axis=1, initial=0)
            again.measures[:, TRAVEL] = farthest * (due_s / main_s[-1]) ** 0.5
            parts.append(again._replace(due_s=np.full(len(again.due_s), due_s)))
        whole = self.joined(parts)
        return whole._replace(due_s=whole.due_s + start_s).only(whole.due_s + start_s <= end_s)

    def windows(self, sensor: Sensor, length_s: int) -> list[Tokens]:
        """As the engine takes them."""
        found = []
        for due_s in range(2, length_s + 1):
            own, start_s = self.only(self.due_s == due_s), due_s - WINDOW_S
            span, boxes = Span(start_s, due_s, start_s, due_s % 2 == 1), own.boxes
            tokens = Tokens(sensor, span, own.tracks, own.log_odds, own.measures, looks=own.looks)
            found.append(tokens._replace(boxes=boxes) if sensor in CAMERAS else tokens)
        return found
