"""Turns one source's samples into the network's opinion of each window."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skyfuse.engine.odds import log_evidence
from skyfuse.engine.runtime import Runtime
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import WINDOW_S, Span, Window, Windower
from skyfuse.sensors.video.records import Measures, Tracks
from skyfuse.sensors.video.wholes import wholes
from skyfuse.vocabulary import Sensor

Mask = Callable[[np.ndarray], np.ndarray]
"""Says from their boxes [tracks, keys, 4] which tracks are passed over."""


class Opinion(NamedTuple):
    """What one source says by itself of one window."""

    tokens: np.ndarray
    logits: np.ndarray
    evidence: np.ndarray
    row_logits: np.ndarray
    rows: np.ndarray
    """Which of the window's rows the tokens are of."""
    features: Rows | None = None


class Look:
    """A window whose opinion may be formed late, or never: few bridging ones are asked for it."""

    def __init__(self, sensor: Sensor, span: Span, opinion: Opinion | Callable[[], Opinion]):
        self.sensor, self.span, self._opinion = sensor, span, opinion
        self.due_s = span.start_s + WINDOW_S
        """Sources whose looks are due together are judged together."""

    @property
    def opinion(self) -> Opinion:
        if not isinstance(self._opinion, Opinion):
            self._opinion = self._opinion()
        return self._opinion


def form_opinions(runtime: Runtime, sensor: Sensor, windows: Sequence[Rows]) -> list[Opinion]:
    """From the inputs of several windows at once, since a run costs as much as a few rows do."""
    if not windows:
        return []
    encoded = runtime.encode(sensor, windows[0].joined(windows))
    tokens = np.split(encoded, np.cumsum([len(rows) for rows in windows[:-1]], dtype=int))
    places = [rows.place if isinstance(rows, Measures) else None for rows in windows]
    return opinions_of_tokens(runtime, sensor, tokens, places)


def opinions_of_tokens(
    runtime: Runtime,
    sensor: Sensor,
    tokens: Sequence[np.ndarray],
    places: Sequence[np.ndarray | None],
) -> list[Opinion]:
    """From each window's tokens and, if they are of tracks, their boxes."""
    rows = [_of_wholes(*each, runtime.flying) for each in zip(places, tokens, strict=True)]
    tokens = [own[kept] for own, kept in zip(tokens, rows, strict=True)]
    logits, of_rows = runtime.fuse([[(sensor, own)] for own in tokens])
    return [
        Opinion(own, logits[index], evidence, of_rows[index, : len(own)], rows[index])
        for index, (own, evidence) in enumerate(zip(tokens, log_evidence(logits), strict=True))
    ]


def _of_wholes(places: np.ndarray | None, tokens: np.ndarray, flying: int) -> np.ndarray:
    """A token ends with its own log odds of each flying class."""
    if places is None:
        return np.arange(len(tokens))
    log_odds = np.logaddexp.reduce(tokens[:, -flying:], axis=1)
    return np.flatnonzero(wholes(np.asarray(places, float), log_odds))


class Observer:
    """For one unbroken stream, with the front end that the model file asks for."""

    def __init__(self, runtime: Runtime, sensor: Sensor, start_s: float, mask: Mask | None) -> None:
        self._runtime, self._sensor, self._mask = runtime, sensor, mask
        self._front_end = runtime.info.features.front_end(sensor)
        self.windower = Windower(self._front_end.rate, start_s)

    def look_at(self, windows: Sequence[Window]) -> list[Look]:
        main = iter(self._opinions([window for window in windows if not window.span.bridging]))
        return [
            Look(self._sensor, w.span, partial(self._opinion, w) if w.span.bridging else next(main))
            for w in windows
        ]

    def _opinion(self, window: Window) -> Opinion:
        return self._opinions([window])[0]

    def _measure(self, window: Window) -> Rows:
        rows = self._front_end.measure(window)
        return rows[~self._mask(rows.boxes)] if self._mask and isinstance(rows, Tracks) else rows

    def _opinions(self, windows: Sequence[Window]) -> list[Opinion]:
        features = [self._measure(window) for window in windows]
        inputs = list(map(self._front_end.normalize, (w.span for w in windows), features))
        opinions = form_opinions(self._runtime, self._sensor, inputs)
        both = zip(opinions, features, strict=True)
        return [each._replace(features=own[each.rows]) for each, own in both]
