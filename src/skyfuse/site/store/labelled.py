"""A store's reviewed events as labelled recordings."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from skyfuse.labels.boxes import Box, Frames
from skyfuse.labels.catalogue import Entry
from skyfuse.labels.exported import day_folder
from skyfuse.labels.folders import Labelled
from skyfuse.labels.marks import Marks
from skyfuse.labels.spans import Span
from skyfuse.output.gaps import on_frames
from skyfuse.read import Video, open_recording
from skyfuse.site.store.database import Database
from skyfuse.site.store.events import Event, utc_text
from skyfuse.site.store.tracks import runs
from skyfuse.vocabulary import BACKGROUND, CAMERAS, UNSURE, RecordingError


def reviewed_clips(database: Database, warn: Callable[[str], None]) -> Iterator[Labelled]:
    """One for each sensor that noticed an event. What lies before and after it stays unlabelled."""
    lacking = []
    for event in list(database.events("id IN (SELECT event FROM reviews)")):
        found: list[Labelled] = []
        for clip in (each for each in event.clips if each["source"] in event.sources):
            try:
                found += _labelled(database.inside(clip["path"]), event, clip)
            except RecordingError as error:
                warn(f"Skipped {clip['path']}: {error}")
        lacking += [] if found else [event.id]
        yield from found
    if lacking:
        warn(f"Skipped {len(lacking)} reviewed events that have no clip, such as {lacking[0]}")


def _labelled(path: Path, event: Event, clip: dict[str, Any]) -> Iterator[Labelled]:
    assert event.review
    late_s, sources = event.start - clip["start"], open_recording(path)
    length_s = sources[0].duration_s or math.inf
    during = Span(max(late_s, 0), min(event.end - clip["start"], length_s), event.review)
    if during.end_s <= during.start_s:
        return
    spans = [Span(0, during.start_s, UNSURE), during, Span(during.end_s, length_s, UNSURE)]
    spans = [span for span in spans if span.start_s < span.end_s < math.inf]
    scene = day_folder(utc_text(event.start)[:10], event.sky)
    cameras = [sensor for sensor in event.sensors if sensor in CAMERAS]
    for source in sources:
        sensor, frames = source.sensor, None
        if isinstance(source, Video):
            sensor = sensor if sensor in cameras else next(iter(cameras), sensor)
            frames = _frames(event, clip["source"], late_s, source)
        if sensor in event.sensors:
            entry = Entry(f"{path.stem}/{sensor}", sensor, event.review, scene, event=event.id)
            yield Labelled(entry, path, Marks(spans, frames))


def _frames(event: Event, source: str, late_s: float, video: Video) -> Frames | None:
    """The review is of the tracks that gave the event its name. Any others teach nothing."""
    tracks = [track for track in event.tracks if track["source"] == source]
    if event.review == BACKGROUND or not any(each["label"] == event.label for each in tracks):
        return None
    found, last = Frames(complete=True), int((video.duration_s or 0) * video.fps)
    for track in tracks:
        size = video.width, video.height
        scale = np.tile(np.divide(size, track.get("size", size)), 2)
        label = "" if track["label"] == event.label else UNSURE
        for run in runs(track["boxes"]):
            for frame, *place in on_frames(np.add(run, (late_s, 0, 0, 0, 0)), video.fps, last):
                found.boxes.setdefault(int(frame), []).append(Box(label, *(place * scale)))
    return found if found.boxes else None
