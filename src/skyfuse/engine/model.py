"""A loaded model, which runs whole recordings through a monitor."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skyfuse.engine.answer import Answer
from skyfuse.engine.feed import feed
from skyfuse.engine.loading import load
from skyfuse.engine.masks import Polygons, masked
from skyfuse.engine.model_file import LOWEST_THRESHOLD, SHIPPED
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.results import Box, Note, Prediction, Progress, Rate, Track
from skyfuse.engine.runtime import VerifierSource
from skyfuse.engine.updates import Reading, Segment, Sighting
from skyfuse.read import Block, Source, Still, Video, from_array, open_recording
from skyfuse.read.limits import MIN_DURATION_S, check_rate
from skyfuse.sensors.common.front_end import Camera
from skyfuse.vocabulary import CAMERAS, SENSORS, RecordingError, Sensor, SkyfuseError

Input = str | PathLike[str] | np.ndarray | Source


class Model:
    """The shipped model, or the one at `path`. It can be reused, also from several threads.

    `verifier` says where that may come from: "download", "cached", "off", or a folder.
    """

    def __init__(
        self,
        path: str | PathLike[str] | None = None,
        threads: int | None = None,
        verifier: VerifierSource = None,
    ) -> None:
        self.runtime = load(SHIPPED if path is None else Path(path), threads or 1, verifier)
        self.classes = self.runtime.info.classes

    def predict(
        self,
        *inputs: Input,
        sensor: Sensor | None = None,
        rate: float | None = None,
        min_confidence: float | None = None,
        progress: Progress | None = None,
        masks: Sequence[Polygons] = (),
    ) -> Prediction:
        """Judge one recording, or several that start at the same moment as one event.

        An array needs its `sensor`, and its `rate` in samples or frames a second. For a radar
        file or a bare video stream, `rate` replaces the one that it states or that is assumed.
        `masks` has a list of polygons for each input.
        """
        if not inputs:
            raise SkyfuseError("there is nothing to predict: give a path or an array")
        if sensor not in (None, *SENSORS):
            raise SkyfuseError(f"sensor must be one of {', '.join(SENSORS)}, not {sensor!r}")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise SkyfuseError(f"min_confidence must lie between 0 and 1, not {min_confidence}")
        if masks and len(masks) != len(inputs):
            raise SkyfuseError("masks must have a list of polygons for each input")
        if rate is not None:
            check_rate(rate)

        names = [str(each) if isinstance(each, str | PathLike) else "array" for each in inputs]
        sources = []
        for position, each in enumerate(inputs):
            with _blaming(names, position):
                sources += [(position, source) for source in _open(each, sensor, rate)]
        progress = progress or (lambda done, total: None)
        return self._judge(names, sources, min_confidence, progress, masks)

    def _judge(
        self,
        names: list[str],
        sources: Sequence[tuple[int, Source]],
        min_confidence: float | None,
        progress: Progress,
        masks: Sequence[Polygons],
    ) -> Prediction:
        info, sensors = self.runtime.info, [source.sensor for _, source in sources]
        decision = info.decision
        if min_confidence is not None:
            decision = decision.model_copy(update={"start": max(min_confidence, LOWEST_THRESHOLD)})

        def stream(position: int, source: Source) -> tuple[Iterator[Block], int]:
            def blocks() -> Iterator[Block]:
                with _blaming(names, position):
                    yield from front_end.read(source)

            front_end = info.features.front_end(source.sensor)
            return blocks(), front_end.rate

        streams = [stream(*each) for each in sources]
        monitor = Monitor(self.runtime, sensors, decision, patience_s=math.inf)
        for number, (position, source) in enumerate(sources):
            camera = info.features.front_end(source.sensor)
            if masks and isinstance(source, Video) and isinstance(camera, Camera):
                placement, size = camera.placement(source), (source.width, source.height)
                monitor.mask(number, partial(masked, masks[position], placement, size))
        answer = Answer(sensors, self.classes, min_confidence or 0)
        done_s, total_s = 0.0, max(source.duration_s or 0 for _, source in sources) or None
        for update in feed(monitor, streams):
            answer.add([update])
            if isinstance(update, Reading) and update.span.end_s > done_s:
                progress(done_s := update.span.end_s, total_s)

        if not done_s:
            raise RecordingError(f"too short to judge: {MIN_DURATION_S} s are needed")
        verdict, alone, duration_s = answer.verdict(), answer.alone(), round(monitor.now_s, 9)
        sightings = answer.tracks()
        ids = {each.track: number for number, each in enumerate(sightings, 1)}
        tracks = [self._displayed(each, ids[each.track], sources) for each in sightings]
        changes = [each._replace(segment=_renumbered(each.segment, ids)) for each in answer.ended]
        timeline = answer.timeline(duration_s)
        if all(isinstance(source, Still) for _, source in sources):
            changes = [each._replace(segment=replace(each.segment, end_s=0.0)) for each in changes]
            duration_s = 0.0
        notes = dict.fromkeys(Note(n, text) for n, source in sources for text in source.notes)
        return Prediction(
            inputs=names,
            sensors=list(alone),
            duration_s=duration_s,
            label=verdict.label,
            probabilities=self._named(verdict.probabilities),
            segments=[each.segment for each in changes],
            tracks=tracks,
            alone={sensor: self._named(own) for sensor, own in alone.items()},
            timeline=timeline,
            rates=[Rate(n, s.rate, s.rate_origin, s.sensor) for n, s in sources if s.rate_origin],
            notes=list(notes),
            verifier=None if set(sensors).isdisjoint(CAMERAS) else self.runtime.verifier_name,
            changes=changes,
        )

    def _displayed(
        self, track: Sighting, number: int, sources: Sequence[tuple[int, Source]]
    ) -> Track:
        position, video = sources[track.source]
        camera = self.runtime.info.features.front_end(video.sensor)
        assert isinstance(video, Video) and isinstance(camera, Camera) and track.crop is not None
        boxes = camera.placement(video).displayed(track.boxes[:, 1:], video.width, video.height)
        timed = [Box(*box.tolist()) for box in np.hstack([track.boxes[:, :1], boxes])]
        earlier = sum(other == position for other, _ in sources[: track.source])
        crop = track.crop.astype(float)
        crop = ((crop - crop.min()) * 255 / max(np.ptp(crop), 1)).astype(np.uint8)
        return Track(track.label, track.confidence, timed, position, crop, earlier, number)

    def _named(self, probabilities: np.ndarray) -> dict[str, float]:
        return dict(zip(self.classes, probabilities.tolist(), strict=True))


def predict(
    *inputs: Input,
    model: str | PathLike[str] | None = None,
    verifier: VerifierSource = None,
    **options: Any,
) -> Prediction:
    """Load a model and judge one recording or event. The options are those of `Model.predict`."""
    return Model(model, verifier=verifier).predict(*inputs, **options)


def _renumbered(segment: Segment, ids: dict[int, int]) -> Segment:
    return replace(segment, tracks=tuple(sorted(ids[n] for n in segment.tracks if n in ids)))


def _open(recording: Input, sensor: Sensor | None, rate: float | None) -> list[Source]:
    if isinstance(recording, Source):
        return [recording]
    if not isinstance(recording, np.ndarray):
        return open_recording(Path(recording), sensor, rate)
    if sensor is None or rate is None:
        raise SkyfuseError("an array needs sensor= and rate= (samples or frames a second)")
    return [from_array(recording, rate, sensor)]


@contextmanager
def _blaming(names: list[str], position: int) -> Iterator[None]:
    """In an event of several recordings, say which one cannot be read."""
    try:
        yield
    except RecordingError as error:
        if len(names) == 1:
            raise
        raise RecordingError(f"{names[position]}: {error}") from error
