"""CVAT's XML, "for video" and "for images", of a job, a task or a whole project."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from skyfuse.labels.boxes import Box, Frames, by_frame, frame_named, sized_box
from skyfuse.labels.faults import parse_each
from skyfuse.labels.keyframes import MOST_FRAMES, fill
from skyfuse.labels.references import parsed_once
from skyfuse.labels.spans import Namer
from skyfuse.labels.text import number, read_text
from skyfuse.vocabulary import SkyfuseError


@dataclass
class _Video:
    """One task, or those of its images that bear one video's name."""

    frames: range | None = None
    """Those that were shown, where the file says."""
    offset: int = 0
    """In a project, frame numbers run on from one task to the next."""
    size: tuple[float, float] | None = None
    tracks: list[Element] = field(default_factory=list)
    images: list[Element] = field(default_factory=list)


def videos_in_cvat(path: Path) -> list[str]:
    """A job's export does not name its video, which is then ""."""
    return list(_videos(path))


def read_cvat(path: Path, name: Namer, reference: str) -> Frames:
    video = _videos(path)[reference]
    if video.images:
        return _of_images(path, name, video)
    found = Frames({frame: [] for frame in video.frames or ()}, video.size, not video.frames)
    step = video.frames.step if video.frames else 1

    def parse(track: Element) -> None:
        label = name(track.get("label", ""))
        keys = [
            (_frame(shape.get("frame", "")) - video.offset, shape)
            for shape in track
            if shape.tag != "attribute"
        ]
        keys.sort(key=lambda key: key[0])
        for (frame, shape), (later, after) in zip(keys, keys[1:] + keys[-1:], strict=True):
            if not _is_outside(shape):
                start = frame, sized_box(label, *_place(shape))
                stop = max(later - (step - 1) * _is_outside(after), frame + 1)
                fill(found, start, (later, Box(label, *_place(after))), stop)

    parse_each(path, _numbered(video.tracks), parse, "track")
    return found


def _of_images(path: Path, name: Namer, video: _Video) -> Frames:
    def parse(image: Element) -> tuple[str, list[Box]]:
        size = [number(image.get(side, "")) for side in ("width", "height")]
        if min(size) <= 0:
            raise ValueError("it has no size")
        return image.get("name", ""), [
            sized_box(name(shape.get("label", "")), *np.divide(_place(shape), size * 2).tolist())
            for shape in image
            if shape.tag != "tag" and not _is_outside(shape)
        ]

    boxes = by_frame(dict(parse_each(path, _numbered(video.images), parse, "image")), path)
    return Frames({frame - video.offset: own for frame, own in boxes.items()}, size=(1, 1))


@parsed_once
def _videos(path: Path) -> dict[str, _Video]:
    try:
        return _sorted_by_video(fromstring(read_text(path).lstrip("\ufeff \t\r\n")))
    except (ParseError, ValueError) as error:
        raise SkyfuseError(f"{path} needs correcting: {error}") from None


def _sorted_by_video(root: Element) -> dict[str, _Video]:
    tasks = root.findall("meta/project/tasks/task") or root.findall("meta/task")
    tasks = tasks or root.findall("meta/job") or [Element("task")]
    videos: dict[str, _Video] = defaultdict(_Video)
    names, offsets = {}, Counter[str]()
    for task in tasks:
        reference = _text(task, "source") or _text(task, "name")
        if reference in videos:
            raise ValueError(f"two of its tasks are of {reference}; export them one by one")
        names[_text(task, "id")], video = reference, videos[reference]
        sizes = [*task.iter("original_size"), *root.findall("meta/original_size")]
        if sizes and min(size := [number(_text(sizes[0], s)) for s in ("width", "height")]) > 0:
            video.size = size[0], size[1]
        if _text(task, "stop_frame"):
            start, stop = (_frame(_text(task, f"{end}_frame") or "0") for end in ("start", "stop"))
            step = re.search(r"step\s*=\s*([1-9]\d*)", _text(task, "frame_filter"))
            video.frames = range(start, stop + 1, int(step[1]) if step else 1)
            if _text(task, "mode") != "annotation":
                video.offset = offsets[_text(task, "subset")]
            offsets[_text(task, "subset")] += start + video.frames.step * len(video.frames)
    for element in root.findall("track") + root.findall("image"):
        if len(tasks) > 1 and element.get("task_id") not in names:
            raise ValueError(f"a {element.tag} names no task; export the tasks one by one")
        reference = names.get(element.get("task_id", ""), reference)
        if element.tag == "track":
            videos[reference].tracks.append(element)
        else:
            videos[_video_named_by(element.get("name", "")) or reference].images.append(element)
    return {
        reference: video
        for reference, video in videos.items()
        if video.tracks or any(shape.tag != "tag" for image in video.images for shape in image)
    }


def _video_named_by(image: str) -> str:
    """`pass_0012.jpg` and `pass/0012.jpg` are frames of `pass`. CVAT's own names say nothing."""
    before, _ = frame_named(image) or ("", 0)
    return before or PureWindowsPath(image).parent.as_posix().strip(".")


def _place(shape: Element) -> tuple[float, float, float, float]:
    """The upright box around it, as (x, y, w, h)."""
    if shape.tag == "polygon":
        points = np.reshape(list(map(number, re.split("[,;]", shape.get("points", "")))), (-1, 2))
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    elif shape.tag == "box":
        left, top, right, bottom = (number(shape.get(n, "")) for n in ("xtl", "ytl", "xbr", "ybr"))
    else:
        raise ValueError(f"it has a shape of type {shape.tag}: draw boxes or polygons")
    turn, w, h = math.radians(number(shape.get("rotation", "0"))), right - left, bottom - top
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    w, h = w * cos + h * sin, w * sin + h * cos
    return (left + right - w) / 2, (top + bottom - h) / 2, w, h


def _is_outside(shape: Element) -> bool:
    return shape.get("outside", "0").lower() in ("1", "true")


def _frame(text: str) -> int:
    if not 0 <= (frame := number(text)) <= MOST_FRAMES:
        raise ValueError(f"frame {text} is out of range")
    return int(frame)


def _numbered(elements: list[Element]) -> list[tuple[int, Element]]:
    """By the ids that CVAT gave them."""
    ids = (each.get("id", "") for each in elements)
    return [(int(id_) if id_.isdecimal() else n, elements[n]) for n, id_ in enumerate(ids)]


def _text(parent: Element, child: str) -> str:
    return parent.findtext(child, "").strip()
