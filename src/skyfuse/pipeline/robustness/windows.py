"""The windows of an altered recording. Their inputs are cached, as no training changes them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from skyfuse.engine.answer import replay
from skyfuse.engine.graph import Graph
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.updates import Segment, Sighting
from skyfuse.pipeline.corpus.store import compact
from skyfuse.pipeline.verifier.on_demand import OnDemand
from skyfuse.read import UNMOVED, Placement, Source, Video
from skyfuse.sensors.common.front_end import Camera, FrontEnd
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span, windows
from skyfuse.sensors.video.records import PicturedTracks
from skyfuse.vocabulary import CAMERAS, Sensor

Described = tuple[list[tuple[Span, Rows]], Placement]


class Outcome(NamedTuple):
    label: str
    segments: list[Segment]
    tracks: list[Sighting]
    """Their boxes are in the pixels of the altered frames."""


def describe(
    key: str, make: Callable[[], Source], front_end: FrontEnd, backbone: Graph
) -> Described:
    """`key` stands for all the rest, so that a cache can go by it."""
    source, found = make(), []
    for window in windows(front_end.read(source), front_end.rate):
        inputs = front_end.normalize(window.span, front_end.measure(window))
        inputs = backbone.see(inputs) if isinstance(inputs, PicturedTracks) else inputs
        found.append((window.span, type(inputs)(**compact(inputs))))
    if isinstance(source, Video) and isinstance(front_end, Camera):
        return found, front_end.placement(source)
    return found, UNMOVED


def judge(runtime: Runtime, sensor: Sensor, described: Described, video: OnDemand) -> Outcome:
    """As `predict` would."""
    inputs, (x, y, *scale) = described
    tokens = [each.wholes() for each in runtime.encode(sensor, inputs)]
    if sensor in CAMERAS and (verifier := runtime.verifier()) and runtime.verifier_name:
        tokens = [verifier.verify(each, partial(video.window, each.span)) for each in tokens]
    answer = replay(runtime, [tokens])
    tracks = [
        each._replace(boxes=each.boxes * (1, *scale, *scale) + (0, x, y, 0, 0))
        for each in answer.tracks()
    ]
    return Outcome((verdict := answer.verdict()).label, verdict.segments, tracks)
