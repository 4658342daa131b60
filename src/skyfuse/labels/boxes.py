"""Boxes on a video's frames, as MOTChallenge, YOLO, COCO and Anti-UAV have them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from ruamel.yaml import YAML, YAMLError

from skyfuse.labels.faults import parse_each
from skyfuse.labels.rows import Rows, rows_of, with_numbers
from skyfuse.labels.spans import Namer
from skyfuse.labels.text import number, read_text
from skyfuse.vocabulary import DRONE, UNSURE, SkyfuseError

NAME_LISTS = ("classes.txt", "obj.names", "labels.txt", "data.yaml", "dataset.yaml")
_FRAME = re.compile(r"(.*?)[ _.-]*(?:frame[ _-]?)?(\d+)(?:_(?:jpg|png)\.rf\.\w+)?", re.I)
_SAMPLED = re.compile(r"_(?:mp4|mov|avi|mkv)-\d+_(?:jpg|png)\.rf\.", re.I)
Parsed = TypeVar("Parsed", bound=BaseModel)


class Box(NamedTuple):
    """From the top left corner, which is pixel 0. No label means the recording's own."""

    label: str
    x: float
    y: float
    w: float
    h: float


@dataclass
class Frames:
    """The frames that someone has looked at, counted from 0."""

    boxes: dict[int, list[Box]] = field(default_factory=dict)
    size: tuple[float, float] | None = None
    """Of the pictures that were labelled, if that may not be the video's own."""
    complete: bool = False
    """Whether the frames that are not listed are empty. If not, they are unknown."""
    fps: float | None = None
    """The rate that they were counted at, if that may not be the video's own."""


def read_mot(path: Path, name: Namer) -> Frames:
    """Frames and pixels count from 1. A confidence of 0 marks a box that is to be ignored."""
    names, numbers = class_names(path, first=1), set()

    def parse(cells: list[str]) -> tuple[int, Box]:
        values = list(map(number, _trimmed(cells)))
        if len(values) < 6 or values[0] < 0:
            raise ValueError("it needs a frame, a track, and x, y, width and height")
        frame, _, x, y, w, h, confidence, *_ = *values, 1
        # In rows of ten, as MOT15 has them, the eighth is a place in the world.
        kind = values[7] if len(values) > 7 and (names or len(values) < 10) else -1
        label = ""
        if confidence and kind >= 0:
            numbers.add(kind)
            label = _named(kind, names, name)
        return int(frame), sized_box(label if confidence else UNSURE, x - 1, y - 1, w, h)

    rows, found = parse_each(path, _rows(path), parse), Frames(complete=True)
    if len(numbers) > 1 and not names:
        raise SkyfuseError(f"{path} has several classes: name them in a labels.txt")
    first = min([1, *(frame for frame, _ in rows)])
    for frame, box in rows:
        found.boxes.setdefault(frame - first, []).append(box)
    return found


def mot_text(frames: Frames) -> str:
    """A box's track is its place among those of its frame."""
    return "".join(
        f"{frame + 1},{track},{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f},"
        f"{label != UNSURE:d},-1,-1,-1\n"
        for frame, own in sorted(frames.boxes.items())
        for track, (label, x, y, w, h) in enumerate(own, 1)
    )


def read_yolo(paths: Sequence[Path], name: Namer) -> Frames:
    """A file for each frame, whose name ends in its number."""
    names, numbers = class_names(paths[0], first=0), set[float]()
    boxes = {path.name: yolo_boxes(path, names, name, numbers) for path in paths}
    if len(numbers) > 1 and not names:
        raise SkyfuseError(f"{paths[0].parent} has several classes: name them in a classes.txt")
    if len(boxes) < len(paths):
        raise SkyfuseError(f"{paths[0].parent} and another folder label the same frames")
    return Frames(by_frame(boxes, paths[0].parent), size=(1, 1))


def yolo_boxes(path: Path, names: Mapping[int, str], name: Namer, numbers: set[float]) -> list[Box]:
    """Of one picture, in shares of its size. The numbers of its classes join `numbers`."""

    def parse(cells: list[str]) -> Box:
        kind, *values = map(number, _trimmed(cells))
        # A confidence and a track's number may follow.
        if len(values) > 6:
            raise ValueError("it is an outline or a pose: export upright boxes")
        if len(values) < 4 or not all(-0.5 <= value <= 1.5 for value in values[:4]):
            raise ValueError("it needs a class, and x, y, width and height as shares of 1")
        numbers.add(kind)
        x, y, w, h = values[:4]
        return sized_box(_named(kind, names, name), x - w / 2, y - h / 2, w, h)

    return parse_each(path, _rows(path), parse)


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: Annotated[float, Field(gt=0)]
    height: Annotated[float, Field(gt=0)]


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False


class _Category(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def videos_in_coco(path: Path, videos: Sequence[Path]) -> list[Path]:
    images = _validated(_Coco, path).images
    return [video for video in videos if any(_is_of(each.file_name, video) for each in images)]


def read_coco(path: Path, name: Namer, video: Path, shared: bool) -> Frames:
    """Of a file that is `shared` among videos, only the images that bear this one's name count."""
    images, _ = coco_images(path, name, lambda file_name: not shared or _is_of(file_name, video))
    return Frames(by_frame({image.file_name: own for image, own in images}, path), size=(1, 1))


def coco_images(
    path: Path, name: Namer, wanted: Callable[[str], bool]
) -> tuple[list[tuple[_Image, list[Box]]], int]:
    """The wanted ones, with their boxes in shares of their size; and how many there are in all."""
    coco = _validated(_Coco, path)
    own = {image.id: image for image in coco.images if wanted(image.file_name)}
    names = {category.id: category.name for category in coco.categories}
    boxes: dict[str, list[Box]] = {image.file_name: [] for image in own.values()}

    def parse(each: _Annotation) -> None:
        if each.category_id not in names:
            raise ValueError(f"category {each.category_id} has no name")
        image, (x, y, w, h) = own[each.image_id], each.bbox
        label = UNSURE if each.iscrowd else name(names[each.category_id])
        shares = x / image.width, y / image.height, w / image.width, h / image.height
        boxes[image.file_name].append(sized_box(label, *shares))

    numbered = [each for each in enumerate(coco.annotations, 1) if each[1].image_id in own]
    parse_each(path, numbered, parse, "annotation")
    return [(image, boxes[image.file_name]) for image in own.values()], len(coco.images)


class _AntiUav(BaseModel):
    exist: list[bool] | None = None
    gt_rect: list[list[FiniteFloat]]


def read_anti_uav(path: Path) -> Frames:
    labels = _validated(_AntiUav, path)
    exist = labels.exist or [True] * len(labels.gt_rect)
    if len(exist) != len(labels.gt_rect):
        raise SkyfuseError(f"{path}: exist and gt_rect must have an entry for each frame")
    return Frames(
        {
            frame: [Box(DRONE, *box)] if there and len(box) == 4 and min(box[2:]) > 0 else []
            for frame, (there, box) in enumerate(zip(exist, labels.gt_rect, strict=True))
        }
    )


def frame_named(file_name: str) -> tuple[str, int] | None:
    """What comes before the number that ends a picture's name, and that number."""
    match = _FRAME.fullmatch(PureWindowsPath(file_name).stem)
    return (match[1], int(match[2])) if match else None


def _is_of(file_name: str, video: Path) -> bool:
    names = *PureWindowsPath(file_name).parent.parts, (frame_named(file_name) or ("", 0))[0]
    return not {video.stem, video.name, video.name.replace(".", "_")}.isdisjoint(names)


def by_frame(boxes: Mapping[str, list[Box]], origin: Path) -> dict[int, list[Box]]:
    """CVAT's `frame_000000` counts from 0. FFmpeg, Ultralytics and most others count from 1."""
    found: dict[int, list[Box]] = {}
    for file_name, own in boxes.items():
        if not (named := frame_named(file_name)):
            raise SkyfuseError(f"{origin}: the name {file_name} does not end in a frame's number")
        if _SAMPLED.search(file_name):
            raise SkyfuseError(
                f"{origin}: {file_name} is numbered as Roboflow samples a video, so its frame is "
                "unknown. End each name in its frame's number, as in frame_000120"
            )
        if found.setdefault(named[1], own) is not own:
            raise SkyfuseError(f"{origin} has frame {named[1]} twice: is it of several videos?")
    from_0 = 0 in found or all(re.search(r"\bframe_\d{6}([._]|$)", each) for each in boxes)
    return {frame - (not from_0): own for frame, own in found.items()}


def class_names(path: Path, first: int) -> dict[int, str]:
    """From the nearest list, in the labels' folder or in one of the two above it."""
    for listing in (folder / name for folder in path.parents[:3] for name in NAME_LISTS):
        if listing.is_file() and listing.suffix != ".yaml":
            names = read_text(listing).strip().splitlines()
            # Audacity's labels may have this name too.
            if not any("\t" in name for name in names):
                return dict(enumerate(map(str.strip, names), first))
        elif listing.is_file():
            with suppress(YAMLError, LookupError, TypeError, ValueError):
                listed = YAML(typ="safe").load(read_text(listing))["names"]
                pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
                return {int(index) + first: str(name) for index, name in pairs}
            raise SkyfuseError(f"{listing} does not list the classes under `names`")
    return {}


def _named(kind: float, names: Mapping[int, str], name: Namer) -> str:
    """Without a list, a box has its recording's class."""
    if names and int(kind) not in names:
        raise ValueError(f"class {kind:g} has no name")
    return name(names[int(kind)]) if names else ""


def _rows(path: Path) -> Rows:
    return with_numbers(rows_of(read_text(path)))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(place for place, cell in enumerate(cells, 1) if cell)]


def sized_box(label: str, x: float, y: float, w: float, h: float) -> Box:
    if min(w, h) <= 0:
        raise ValueError("its box has no size")
    return Box(label, x, y, w, h)


def _validated(form: type[Parsed], path: Path) -> Parsed:
    try:
        return form.model_validate_json(read_text(path))
    except ValidationError as error:
        raise SkyfuseError(f"{path} needs correcting: {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))} {first['msg']}"
