"""Turns one source's samples into tokens, window by window."""

from collections.abc import Sequence

from skyfuse.engine.masks import Mask
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import Tokens
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Window, Windower
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.vocabulary import CAMERAS, Sensor


class Observer:
    """For one unbroken stream, with the front end that the model file asks for."""

    def __init__(self, runtime: Runtime, sensor: Sensor, start_s: float, mask: Mask | None) -> None:
        self._runtime, self._sensor, self._mask = runtime, sensor, mask
        self._front_end = runtime.info.features.front_end(sensor)
        self._verifier = runtime.verifier(mask) if sensor in CAMERAS else None
        self.windower = Windower(self._front_end.rate, start_s)

    def observe(self, windows: Sequence[Window]) -> list[Tokens]:
        spans, features = [each.span for each in windows], list(map(self._measure, windows))
        inputs = zip(spans, map(self._front_end.normalize, spans, features), strict=True)
        encoded = self._runtime.encode(self._sensor, [*inputs])
        return list(map(self._completed, encoded, features, windows))

    def _completed(self, tokens: Tokens, features: Rows, window: Window) -> Tokens:
        if isinstance(features, TrackFeatures):
            tokens = tokens._replace(crops=features.crops[:, 1, 0]).wholes()
        if self._verifier and self._runtime.verifier_name:
            return self._verifier.verify(tokens, lambda: window)
        return tokens

    def _measure(self, window: Window) -> Rows:
        rows = self._front_end.measure(window)
        if self._mask and isinstance(rows, TrackFeatures):
            return rows[~self._mask(rows.boxes)]
        return rows
