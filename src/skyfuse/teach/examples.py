"""Turns a labelled recording into examples: stretches of one label, and the rows that show it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import cast

import numpy as np

from skyfuse.engine.observer import Observer
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import CHANGE, SALIENCE, Tokens
from skyfuse.labels.folders import Labelled
from skyfuse.labels.following import label_tracks
from skyfuse.labels.marks import label_at
from skyfuse.labels.matlab import BOX_CLASSES, read_matlab
from skyfuse.labels.timed import Timed
from skyfuse.read import Source, Video, open_as_one
from skyfuse.sensors.common.front_end import Camera
from skyfuse.sensors.common.windows import windows
from skyfuse.sensors.video.neighbours import STIRRING
from skyfuse.teach.rows import Shown, Studied, choose_rows
from skyfuse.vocabulary import CAMERAS, SENSORS, UNSURE, Kind, RecordingError, Sensor

LONGEST_S = 30


@dataclass(frozen=True)
class Example:
    key: str
    group: str
    """Examples of one group are held out together."""
    label: str
    sensors: tuple[Sensor, ...]
    """A camera counts as what it was said to be, and as what it is recognised as."""
    windows: list[Tokens]
    shown: dict[Kind, Shown]


def study(
    runtime: Runtime, recording: Labelled, key: str, group: str, aliases: Collection[str]
) -> list[Example]:
    """`runtime` must be under a lesson, so that its tokens have points."""
    entry = recording.entry
    is_camera = entry.sensor in CAMERAS
    source = open_as_one(recording.path, None if is_camera else cast(Sensor, entry.sensor) or None)
    named = {entry.sensor, *aliases} & {*CAMERAS} if isinstance(source, Video) else ()
    sensors = tuple(each for each in SENSORS if each in (source.sensor, *named))
    found = []
    for _, stretch in groupby(_windows(runtime, recording, source), lambda each: each.stretch):
        own = list(stretch)
        main = [each for each in own if not each.tokens.span.bridging]
        if main:
            name, label = f"{key}@{main[0].tokens.span.start_s:g}", main[0].stretch[0]
            every, shown = [each.tokens for each in own], choose_rows(runtime, main, label)
            found.append(Example(name, group or name, label, sensors, every, shown))
    return found


def _windows(runtime: Runtime, recording: Labelled, source: Source) -> Iterator[Studied]:
    marks, label = recording.marks, recording.entry.label
    video = source if isinstance(source, Video) else None
    try:
        marks.check_within(source.duration_s, video)
    except ValueError as error:
        raise RecordingError(str(error)) from None
    timeline, boxes = marks.timeline(label, video), video and _boxes(recording, video)
    front_end = runtime.info.features.front_end(source.sensor)
    placement = front_end.placement(video) if video and isinstance(front_end, Camera) else None
    observer, stretch = Observer(runtime, source.sensor, 0, None), (UNSURE, 0.0)
    for window in windows(front_end.read(source), front_end.rate):
        span = window.span
        own = label_at(timeline, (span.start_s + span.end_s) / 2, label)
        if own != stretch[0] or span.start_s >= stretch[1] + LONGEST_S:
            stretch = own, span.start_s
        if own == UNSURE:
            continue
        (tokens,) = observer.observe([window])
        salience, moving, boxed = np.ones(len(tokens.tracks)), None, None
        if source.sensor == "audio":
            salience *= np.diff(window.signal(), axis=0).std()
        if tokens.boxes is not None:
            change, salience = np.expm1(tokens.measures[:, [CHANGE, SALIENCE]], dtype=float).T
            salience, moving = salience.clip(1e-3), change > STIRRING
            # What the verifier recognises stands out, however it was detected.
            salience[tokens.belief > np.maximum(tokens.flies, 0)] = salience.max(initial=0)
            if boxes and placement and not span.bridging and len(salience):
                boxed, _ = label_tracks(tokens.boxes, span.first_s, placement, boxes)
        yield Studied(tokens._replace(crops=None), stretch, salience, moving, boxed)


def _boxes(recording: Labelled, video: Video) -> Timed | None:
    for each in recording.sidecars:
        if each.format == "matlab":
            rows = read_matlab(each.path)
            labels = np.take(BOX_CLASSES, rows[:, 1].astype(int)).astype(object)
            # These files know four classes, so the folder must say which is meant by any other.
            if recording.entry.label not in labels:
                labels[:] = recording.entry.label
            return Timed(rows[:, 0], labels, rows[:, 2:])
    return recording.marks.timed(recording.entry.label, video) if recording.marks.frames else None
