"""Adds what `predict` has found to a store, as events with their snapshots and clips."""

import os
from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from skyfuse.engine.odds import DOUBT
from skyfuse.engine.results import Prediction, Segment
from skyfuse.files import digest
from skyfuse.output.drawing import draw_box, drawn_size
from skyfuse.output.spectrogram import spectrogram
from skyfuse.output.text import printable
from skyfuse.read import Radar, Source, Video, open_recording
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.file_times import start_of
from skyfuse.site.store.database import saving
from skyfuse.site.store.events import Event, event_id
from skyfuse.site.store.media import finish_clips, plan_clip, save_snapshot
from skyfuse.site.store.sources import Areas, masks_for
from skyfuse.site.store.store import open_store
from skyfuse.site.store.tracks import thinned
from skyfuse.site.witness import MOST_TRACKS, coloured
from skyfuse.vocabulary import BACKGROUND


class Findings:
    """A recording that is judged again adds only what is new."""

    def __init__(self, folder: Path, model: str, warn: Callable[[str], None]) -> None:
        self._store, self._model, self._warn = open_store(folder), model, warn

    def masks(self, paths: list[Path]) -> list[Areas]:
        """Those that a watch would apply to each of these recordings."""
        return [masks_for(self._store.database, _sky_of(path), path) for path in paths]

    def add(self, prediction: Prediction, paths: list[Path]) -> None:
        if not prediction.segments:
            return
        first = Path(os.path.normpath(paths[0]))
        zero, file = start_of(first, prediction.duration_s, None), printable(str(first))
        sky = _sky_of(first)
        names = [printable(path.name) for path in paths] if len(paths) > 1 else [sky]
        names = [
            name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)
        ]
        rates = {rate.input: rate.hertz for rate in prediction.rates}
        # Whatever was predicted as radar is vouched for.
        radar = {rate.input for rate in prediction.rates if rate.sensor == "radar"}
        opened = [
            open_recording(path, "radar" if n in radar else None, rates.get(n))[0]
            for n, path in enumerate(paths)
        ]
        settings = {
            source: SourceSettings.model_construct(rate=rates.get(n))
            for n, source in enumerate(names)
        }
        for segment in prediction.segments:
            start, end = zero + segment.start_s, zero + segment.end_s
            known = 'start < ? AND start > ? AND "end" > ? AND file = ?', end, zero - 1, start, file
            if not (event := next(iter(list(self._store.database.events(*known))), None)):
                name = event_id(start, digest(file, segment.start_s)[:8])
                event = Event(name, sky, start, end, segment.label, segment.confidence, self._model)
                event.state, event.file, event.start_s = "ended", file, segment.start_s
                event.said, event.sensors = _said(prediction, segment)
                event.sources = sorted(names)
                event.tracks = _tracks(prediction, segment, names, opened)
                for number in sorted(set(range(len(paths))) - radar):
                    plan_clip(self._store, event, number + 1, names[number], paths[number], zero)
                self._store.write(saving(event))
            # Also for a known event, whose run may have been killed.
            for fault in finish_clips(self._store, event, settings):
                self._warn(f"{event.id} lacks a clip: {fault}")
            if not event.snapshot:
                self._keep_snapshot(event, opened[0])

    def _keep_snapshot(self, event: Event, first: Source) -> None:
        best = max(
            event.tracks, key=lambda t: (t["label"] == event.label, t["confidence"]), default=None
        )
        clips = [each for each in event.clips if not best or each["source"] == best["source"]]
        picture = None
        if clips:
            source = open_recording(self._store.folder / clips[0]["path"])[0]
            if isinstance(source, Video):
                picture = _picture(source, event.start - clips[0]["start"], best)
            else:
                picture = coloured(spectrogram(source, source.duration_s or 1, lambda *_: None))
        elif isinstance(first, Radar):
            steps = (round(first.rate * (event.start_s + s)) for s in (0, event.end - event.start))
            part = Radar(first.phase[slice(*steps)], first.rate)
            picture = coloured(spectrogram(part, len(part.phase) / part.rate, lambda *_: None))
        if picture is not None:
            save_snapshot(self._store, event, cv2.imencode(".jpg", picture)[1].tobytes())


def _sky_of(recording: Path) -> str:
    return printable(Path(os.path.normpath(recording)).parent.name) or "recordings"


def _said(
    prediction: Prediction, segment: Segment
) -> tuple[dict[str, dict[str, float]], list[str]]:
    """Each sensor's probabilities, and the sensors that noticed the target."""
    timeline, classes = prediction.timeline, list(prediction.probabilities)
    during = (timeline.edges_s[:-1] < segment.end_s) & (timeline.edges_s[1:] > segment.start_s)
    said: dict[str, dict[str, float]] = {}
    for sensor, windows in timeline.alone.items():
        own = windows[during & np.isfinite(windows[:, 0])]
        if len(own):
            shares = np.exp(np.log(own + DOUBT).mean(axis=0))
            said[sensor] = dict(
                zip(classes, (shares / shares.sum()).round(4).tolist(), strict=True)
            )
    least = min(each[BACKGROUND] for each in said.values())
    return said, [sensor for sensor, own in said.items() if own[BACKGROUND] <= max(least, 0.5)]


def _tracks(
    prediction: Prediction, segment: Segment, names: list[str], opened: list[Source]
) -> list[dict[str, Any]]:
    """Of each file's first picture track, which is the one in its clip."""
    found = []
    for track in sorted(prediction.tracks, key=lambda each: -each.confidence):
        boxes = np.array(track.boxes) - (segment.start_s, 0, 0, 0, 0)
        boxes = boxes[(boxes[:, 0] >= -1e-6) & (boxes[:, 0] < segment.end_s - segment.start_s)]
        if len(boxes) and not track.picture and isinstance(video := opened[track.input], Video):
            said = {"label": track.label, "confidence": round(track.confidence, 6)}
            boxes = thinned(boxes).round(2).tolist()
            size = [video.width, video.height]
            found.append({"source": names[track.input], **said, "size": size, "boxes": boxes})
    return found[:MOST_TRACKS]


def _picture(video: Video, late_s: float, track: dict[str, Any] | None) -> np.ndarray | None:
    size, boxes = drawn_size(video.width, video.height), np.array(track["boxes"]) if track else None
    wanted_s = late_s + (0 if boxes is None else boxes[min(len(boxes) // 2, 10), 0])
    later = dropwhile(lambda block: block.time_s < wanted_s - 0.1, video.timed_colour(5, *size))
    if (block := next(later, None)) is None:
        return None
    picture = block.samples[0].copy()
    if track and boxes is not None:
        box = np.array([np.interp(block.time_s - late_s, boxes[:, 0], s) for s in boxes.T[1:]])
        text = f"{track['label']} {track['confidence']:.0%}"
        draw_box(picture, box * size[0] / track.get("size", size)[0], track["label"], text)
    return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
