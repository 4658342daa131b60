"""All that one recording's label files say, in its own seconds and pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from skyfuse.labels import boxes, spans
from skyfuse.labels.boxes import Box, Frames
from skyfuse.labels.cvat import read_cvat
from skyfuse.labels.label_studio import read_label_studio
from skyfuse.labels.names import label_named
from skyfuse.labels.raven import read_raven
from skyfuse.labels.sidecars import SPANS, Sidecar
from skyfuse.labels.spans import Namer, Span
from skyfuse.labels.timed import Timed
from skyfuse.output.gaps import longest_step_s
from skyfuse.read import Still, Video
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.vocabulary import BACKGROUND, DRONE, UNSURE, SkyfuseError

BRIDGED_S = 1.1
"""Boxes this close in time are of one flight, and are interpolated."""
BOXES_A_SECOND = 30


@dataclass(frozen=True)
class Marks:
    spans: list[Span] = field(default_factory=list)
    frames: Frames | None = None

    def label(self, declared: str) -> str:
        """The whole recording's, given what its path or the catalogue says, if anything."""
        named = [span.label for span in self.spans]
        named += [box.label for own in self._boxes().values() for box in own]
        flying = [each for each in named if each not in (BACKGROUND, UNSURE)]
        if not declared:
            known = sorted(set(flying) - {""})
            best = max(known, key=lambda each: (each == DRONE, flying.count(each)), default="")
            return best or (BACKGROUND if BACKGROUND in named and not flying else "")
        if flying and (declared == BACKGROUND or not {declared, ""} & set(flying)):
            marked = " and ".join(sorted({each or "a target" for each in flying}))
            raise ValueError(f"it is filed as {declared}, but its label files mark {marked}")
        return declared

    def timeline(self, label: str, video: Video | None) -> list[Span]:
        """Spans that lie over the recording's label, each over those before it.

        A window takes the label at its middle, so one that touches a target is never background.
        """
        said = [span._replace(label=span.label or label) for span in self.spans]
        quiet = [span for span in said if span.label in (BACKGROUND, UNSURE)]
        flights = [span for span in said if span not in quiet]
        ground, near = [Span(0, math.inf, BACKGROUND)] if flights else [], flights
        if video and self.frames:
            boxed = self._stretches(label, video)
            ground = [Span(0, math.inf, BACKGROUND if self.frames.complete else UNSURE)]
            ground += [span for span in boxed if span.label == BACKGROUND]
            near = flights + [span for span in boxed if span.label != BACKGROUND]
            flights = [span for span in boxed if span.label not in (BACKGROUND, UNSURE)]
        half_s = WINDOW_S / 2
        margins = [Span(start_s - half_s, end_s + half_s, UNSURE) for start_s, end_s, _ in near]
        flights.sort(key=lambda span: span.label == DRONE)
        return [*ground, *margins, *quiet, *map(_a_window_long, flights)]

    def timed(self, label: str, video: Video) -> Timed:
        """Densely enough that every frame that is judged has its boxes."""
        rows, listed = [], self._boxes()
        frames, bridged_s = sorted(listed), BRIDGED_S
        # Where frame after frame is listed, one that is left out has no target.
        if self.frames and self.frames.complete and 1 in np.diff(frames):
            bridged_s = float(longest_step_s())
        for frame, later in pairwise([*frames, -1]):
            gap_s = (later - frame) / self._fps(video)
            after = listed[later] if 0 < gap_s <= max(bridged_s, 1 / self._fps(video)) else []
            steps = math.ceil(gap_s * BOXES_A_SECOND - 0.05) if after else 1
            for box in listed[frame]:
                alike = (each for each in after if each.label == box.label)
                to = min(alike, key=lambda each: math.dist(each[1:], box[1:]), default=None)
                for share in np.arange(steps if to else 1) / steps:
                    place = np.add(box[1:], share * np.subtract((to or box)[1:], box[1:]))
                    time_s = frame / self._fps(video) + share * gap_s
                    rows.append((time_s, box.label or self._label_at(time_s, label), place))
        size = video.width, video.height
        scale = np.tile(np.divide(size, (self.frames and self.frames.size) or size), 2)
        times_s, labels, places = zip(*rows, strict=True) if rows else ((), (), ())
        return Timed(np.array(times_s), np.array(labels, str), np.reshape(places, (-1, 4)) * scale)

    def check_within(self, duration_s: float | None, video: Video | None) -> None:
        """Labels that lie past a recording's end or its picture's were made for another."""
        starts_s = [span.start_s for span in self.spans]
        starts_s += [max(self._boxes(), default=0) / self._fps(video)] if video else []
        if duration_s and (last_s := max(starts_s, default=0)) > duration_s + WINDOW_S:
            raise ValueError(f"it lasts {duration_s:.0f} s, but has labels at {last_s:.0f} s")
        if isinstance(video, Still) and self.frames and (size := self.frames.size):
            if (size[0] - size[1]) * (video.width - video.height) < 0:
                raise ValueError(
                    "it was labelled on its side: apply its EXIF rotation, and redo that"
                )
        elif video and self.frames and not self.frames.size:
            corners = [box[1:3] for own in self._boxes().values() for box in own]
            if np.greater(corners, (video.width, video.height)).any(axis=1).mean() > 0.05:
                raise ValueError(f"its boxes lie outside its {video.width} x {video.height} pixels")

    def _fps(self, video: Video) -> float:
        return (self.frames and self.frames.fps) or video.fps

    def _boxes(self) -> dict[int, list[Box]]:
        return self.frames.boxes if self.frames else {}

    def _label_at(self, time_s: float, label: str) -> str:
        found = label_at(self.spans, time_s, label)
        return label if found in ("", BACKGROUND, UNSURE) else found

    def _stretches(self, label: str, video: Video) -> list[Span]:
        found: dict[str, list[Span]] = {}
        unseen_s = max(BRIDGED_S - 1 / self._fps(video), 0) + 1e-6
        for frame, own in sorted(self._boxes().items()):
            start_s, end_s = frame / self._fps(video), (frame + 1) / self._fps(video)
            names = {box.label or self._label_at(start_s, label) for box in own}
            for name in names or [BACKGROUND]:
                runs = found.setdefault(name, [])
                goes_on = runs and start_s - runs[-1].end_s <= unseen_s
                runs.append(Span(runs.pop().start_s if goes_on else start_s, end_s, name))
        # A lone box cannot say which track is its own.
        return [
            span._replace(label=UNSURE) if span.end_s - span.start_s < WINDOW_S / 2 else span
            for name in sorted(found)
            for span in found[name]
        ]


def namer(classes: Sequence[str]) -> Namer:
    def name(text: str) -> str:
        if (label := text if text in ("", UNSURE) else label_named(text, classes)) is None:
            raise ValueError(f"unknown label {text!r}; the classes are {', '.join(classes)}")
        return label

    return name


def read_marks(recording: Path, sidecars: Sequence[Sidecar], classes: Sequence[str]) -> Marks:
    """MATLAB's boxes are timed already, and are left to `read_matlab`."""
    name, found, framed = namer(classes), [], []
    for path, form, shared, reference in sidecars:
        if form == "audacity":
            found += spans.read_audacity(path, name)
        elif form == "raven":
            found += read_raven(path, name, recording)
        elif form == "mot":
            framed.append(boxes.read_mot(path, name))
        elif form == "coco":
            framed.append(boxes.read_coco(path, name, recording, shared))
        elif form == "cvat":
            framed.append(read_cvat(path, name, reference))
        elif form == "label-studio":
            timed, boxed = read_label_studio(path, name, reference)
            found, framed = found + timed, [*framed, boxed]
        elif form == "anti-uav":
            framed.append(boxes.read_anti_uav(path))
    if frames := [each.path for each in sidecars if each.format == "yolo"]:
        framed.append(boxes.read_yolo(frames, name))
    framed = [each for each in framed if any(each.boxes.values())]
    if len(framed) + any(each.format == "matlab" for each in sidecars) > 1:
        files = [each.path.name for each in sidecars if each.format not in (*SPANS, "yolo")]
        files += [path.name for path in frames[:1]]
        raise SkyfuseError(f"{recording} has boxes twice; keep one set: {', '.join(files)}")
    return Marks(found, next(iter(framed), None))


def label_at(timeline: Sequence[Span], time_s: float, label: str) -> str:
    return next((s.label for s in reversed(timeline) if s.start_s <= time_s < s.end_s), label)


def _a_window_long(span: Span) -> Span:
    short_s = max(WINDOW_S - (span.end_s - span.start_s), 0) / 2
    return Span(span.start_s - short_s, span.end_s + short_s, span.label)
