"""The windows of an altered recording. Their inputs are cached, as no training changes them."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from joblib import Memory

from skyfuse.engine.graph import Graph
from skyfuse.engine.looks import Look, Opinion, form_opinions
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.updates import Sighting
from skyfuse.pipeline.scoring.replay import replay
from skyfuse.read import Placement, Source, Video
from skyfuse.sensors.common.front_end import Camera, FrontEnd
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span, Window, windows
from skyfuse.sensors.video.records import PicturedTracks, Tracks
from skyfuse.vocabulary import Sensor

Described = tuple[Rows, Tracks | None]
"""A window's inputs and, of video, its tracks."""


class Outcome(NamedTuple):
    label: str
    tracks: list[Sighting]
    """Their boxes are in the pixels of the altered frames."""


class Altered:
    """It is made only if a window is asked for that the cache lacks."""

    def __init__(self, make: Callable[[], Source], front_end: FrontEnd, backbone: Graph) -> None:
        self._make, self._front_end, self._backbone = make, front_end, backbone

    @cached_property
    def source(self) -> Source:
        return self._make()

    @cached_property
    def windows(self) -> list[Window]:
        return list(windows(self._front_end.read(self.source), self._front_end.rate))

    @property
    def placement(self) -> Placement:
        if isinstance(self.source, Video) and isinstance(self._front_end, Camera):
            return self._front_end.placement(self.source)
        return Placement(0, 0, 1, 1)

    def describe(self, window: Window) -> Described:
        features = self._front_end.measure(window)
        inputs = self._front_end.normalize(window.span, features)
        if not isinstance(inputs, PicturedTracks):
            return inputs.astype(np.float16), None
        tracks = Tracks(**{name: getattr(features, name) for name in Tracks.shapes()})
        return self._backbone.see(inputs).astype(np.float16), tracks


def judge(runtime: Runtime, sensor: Sensor, altered: Altered, cache: Memory, key: str) -> Outcome:
    """As `predict` would. `key` stands for all that goes into the windows."""
    main, bridging = (cache.cache(each, ignore=["altered"]) for each in (_main, _bridging))

    def opinions(described: list[Described]) -> list[Opinion]:
        formed = form_opinions(runtime, sensor, [inputs for inputs, _ in described])
        return [
            each._replace(features=None if tracks is None else tracks[each.rows])
            for each, (_, tracks) in zip(formed, described, strict=True)
        ]

    def late(number: int) -> Opinion:
        return opinions([bridging(key, number, altered)])[0]

    spans, described, (x, y, *scale) = main(key, altered)
    ready = iter(opinions(described))
    looks = [
        Look(sensor, span, partial(late, number) if span.bridging else next(ready))
        for number, span in enumerate(spans)
    ]
    answer = replay(runtime, [looks])
    tracks = [
        each._replace(boxes=each.boxes * (1, *scale, *scale) + (0, x, y, 0, 0))
        for each in answer.tracks()
    ]
    return Outcome(answer.verdict().label, tracks)


def _main(key: str, altered: Altered) -> tuple[list[Span], list[Described], Placement]:
    described = [altered.describe(each) for each in altered.windows if not each.span.bridging]
    return [each.span for each in altered.windows], described, altered.placement


def _bridging(key: str, number: int, altered: Altered) -> Described:
    return altered.describe(altered.windows[number])
