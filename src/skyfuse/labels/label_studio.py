"""Label Studio's JSON and JSON-MIN: boxes on video, and spans of sound."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from skyfuse.labels.boxes import Frames, first_fault, sized_box
from skyfuse.labels.faults import parse_each
from skyfuse.labels.keyframes import MOST_FRAMES, fill
from skyfuse.labels.references import parsed_once, parts_of
from skyfuse.labels.spans import Namer, Span, span_of
from skyfuse.labels.text import read_text
from skyfuse.vocabulary import SkyfuseError

Record = dict[str, Any]


class _Key(BaseModel):
    """Frames count from 1, and places are percentages."""

    frame: int = Field(ge=0, le=MOST_FRAMES)
    x: FiniteFloat
    y: FiniteFloat
    width: FiniteFloat
    height: FiniteFloat
    rotation: FiniteFloat = 0
    time: FiniteFloat | None = None
    enabled: bool = True
    """Whether the box goes on to the next key frame, or to the video's end."""


class _Track(BaseModel):
    sequence: list[_Key]
    frames: int = Field(0, alias="framesCount", ge=0, le=MOST_FRAMES)
    duration: FiniteFloat | None = None


class _Span(BaseModel):
    start: FiniteFloat
    end: FiniteFloat


def is_label_studio(text: str) -> bool:
    is_coco = '"categories"' in text and '"from_name"' not in text
    if '"result"' in text and '"data"' in text and not is_coco:
        return True
    is_list = text.lstrip("\ufeff \t\r\n").startswith("[")
    return is_list and any(f'"{key}"' in text for key in ("annotation_id", "sequence", "labels"))


def recordings_in_label_studio(path: Path) -> list[str]:
    return list(_regions(path))


def read_label_studio(path: Path, name: Namer, reference: str) -> tuple[list[Span], Frames]:
    spans, tracks, frames = [], [], Frames(size=(100, 100), complete=True)

    def parse(region: Record) -> None:
        if not isinstance(labels := region.get("labels") or [""], list):
            labels = [labels]
        try:
            for label in dict.fromkeys(name(str(each)) for each in labels):
                if "sequence" in region:
                    tracks.append(_Track.model_validate(region))
                    _add_boxes(frames, tracks[-1], label)
                else:
                    span = _Span.model_validate(region)
                    spans.append(span_of(span.start, span.end, label))
        except ValidationError as error:
            raise ValueError(first_fault(error)) from None

    parse_each(path, enumerate(_regions(path)[reference], 1), parse, f"{reference}, region")
    frames.fps = _frame_rate(tracks)
    return spans, frames


def _add_boxes(frames: Frames, track: _Track, label: str) -> None:
    keys = sorted(track.sequence, key=lambda key: key.frame)
    if any(abs((key.rotation + 180) % 360 - 180) > 1 for key in keys):
        raise ValueError("its box is rotated: draw upright boxes")
    boxes = [(max(k.frame - 1, 0), sized_box(label, k.x, k.y, k.width, k.height)) for k in keys]
    held = [(max(track.frames, frame + 1), box) for frame, box in boxes[-1:]]
    for key, start, end in zip(keys, boxes, boxes[1:] + held, strict=True):
        fill(frames, start, end, end[0] if key.enabled else start[0] + 1)


def _frame_rate(tracks: list[_Track]) -> float | None:
    """Frames are counted at the project's rate, 24 by default, whatever the video's own is."""
    timed = sorted(
        (k.frame, k.time) for each in tracks for k in each.sequence if k.time is not None
    )
    if timed and timed[-1][0] > timed[0][0] and timed[-1][1] > timed[0][1]:
        return (timed[-1][0] - timed[0][0]) / (timed[-1][1] - timed[0][1])
    counts = [(each.frames, each.duration or 0) for each in tracks] + timed
    return next((frames / time_s for frames, time_s in counts if min(frames, time_s) > 0), None)


@parsed_once
def _regions(path: Path) -> dict[str, list[Record]]:
    """Those of each recording that has any, from its ground truth or else its latest annotation."""
    try:
        tasks = json.loads(read_text(path).lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise SkyfuseError(f"{path} needs correcting: {error}") from None
    annotations = []
    for task in _records(tasks if isinstance(tasks, list) else [tasks]):
        if isinstance(data := task.get("data"), dict):
            # A model's `predictions`, and `drafts`, are no one's labels.
            for each in _records(task.get("annotations") or task.get("completions")):
                values = [result.get("value") for result in _records(each.get("result"))]
                annotations.append((each, _reference(data), values))
        else:
            values = [value for own in task.values() for value in _records(own)]
            annotations.append((task, _reference(task), values))
    annotations.sort(key=lambda a: (bool(a[0].get("ground_truth")), str(a[0].get("updated_at"))))
    latest = {
        reference: _merged(_records(values))
        for each, reference, values in annotations
        if not each.get("was_cancelled")
    }
    return {reference: regions for reference, regions in latest.items() if regions}


def _merged(values: list[Record]) -> list[Record]:
    """A region is listed once for each control that says something of it."""
    regions: dict[str, Record] = {}
    for value in values:
        if "sequence" in value or {"start", "end"} <= value.keys():
            place = json.dumps([value.get(key) for key in ("sequence", "start", "end")])
            earlier = regions.setdefault(place, dict(value))
            if value.get("labels") and value["labels"] != earlier.setdefault("labels", []):
                earlier["labels"] = [*(earlier["labels"] or ()), *value["labels"]]
    return list(regions.values())


def _reference(data: Record) -> str:
    """Projects name this field themselves, so any that holds a file's name follows the usual."""
    for value in (data.get("video"), data.get("audio"), *data.values()):
        if isinstance(value, str) and re.search(r"\.[a-z]\w{1,3}$", "".join(parts_of(value)), re.I):
            return value
    return ""


def _records(values: object) -> list[Record]:
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []
