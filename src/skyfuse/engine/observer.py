"""Turns one source's samples into tokens, window by window."""

from collections.abc import Callable, Sequence

import numpy as np

from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import Tokens, of_wholes
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Window, Windower
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.vocabulary import Sensor

Mask = Callable[[np.ndarray], np.ndarray]
"""Says from their boxes [tracks, keys, 4] which tracks are passed over."""


class Observer:
    """For one unbroken stream, with the front end that the model file asks for."""

    def __init__(self, runtime: Runtime, sensor: Sensor, start_s: float, mask: Mask | None) -> None:
        self._runtime, self._sensor, self._mask = runtime, sensor, mask
        self._front_end = runtime.info.features.front_end(sensor)
        self.windower = Windower(self._front_end.rate, start_s)

    def observe(self, windows: Sequence[Window]) -> list[tuple[Tokens, Rows]]:
        """Each window's tokens, and the features behind them."""
        spans, features = [each.span for each in windows], list(map(self._measure, windows))
        inputs = zip(spans, map(self._front_end.normalize, spans, features), strict=True)
        found = []
        for tokens, own in zip(
            self._runtime.encode(self._sensor, [*inputs]), features, strict=True
        ):
            if isinstance(own, TrackFeatures):
                tokens = tokens._replace(crops=own.crops[:, 1, 0])
            rows = of_wholes(tokens)
            found.append((tokens.only(rows), own[rows]))
        return found

    def _measure(self, window: Window) -> Rows:
        rows = self._front_end.measure(window)
        if self._mask and isinstance(rows, TrackFeatures):
            return rows[~self._mask(rows.boxes)]
        return rows
