"""Boxes on still pictures, as YOLO's and COCO's data sets have them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

from skyfuse.labels.boxes import Frames, class_names, coco_images, yolo_boxes
from skyfuse.labels.marks import Marks, namer
from skyfuse.labels.sidecars import format_of
from skyfuse.labels.spans import Namer
from skyfuse.vocabulary import SkyfuseError


def picture_files(stills: Sequence[Path], others: Sequence[Path]) -> set[Path]:
    """The label files that speak of stills, and of nothing else."""
    whole = (path for path in _coco_files(stills, others) if _coco(path, stills, str)[1])
    return {*_yolo_files(stills, set(others)).values(), *whole}


def picture_marks(
    stills: Sequence[Path], others: Sequence[Path], classes: Sequence[str]
) -> dict[Path, Marks]:
    """Of each picture that a label file lists. A data set may come in both formats."""
    found, name = dict[Path, Frames](), namer(classes)
    for path in _coco_files(stills, others):
        found |= _coco(path, stills, name)[0]
    found |= _yolo(_yolo_files(stills, set(others)), name)
    return {path: Marks(frames=frames) for path, frames in found.items()}


def _coco_files(stills: Sequence[Path], others: Sequence[Path]) -> list[Path]:
    return [p for p in others if stills and p.suffix.lower() == ".json" and format_of(p) == "coco"]


def _yolo_files(stills: Sequence[Path], others: set[Path]) -> dict[Path, Path]:
    """A text of the picture's name: beside it, or under `labels` where it is under `images`."""
    found = {}
    for path in stills:
        beside = path.with_suffix(".txt")
        mirrored = [
            Path(*beside.parts[:at], folder, *beside.parts[at + 1 :])
            for at, part in enumerate(beside.parent.parts)
            if part.casefold() == "images"
            for folder in ("labels", "Labels")
        ]
        if text := next((each for each in (beside, *reversed(mirrored)) if each in others), None):
            found[path] = text
    return found


def _yolo(texts: dict[Path, Path], name: Namer) -> dict[Path, Frames]:
    found, kinds = {}, defaultdict[Path, set[float]](set)
    names = cache(lambda folder: class_names(folder / "_", first=0))
    for path, text in texts.items():
        boxes = yolo_boxes(text, names(text.parent), name, kinds[text.parent])
        found[path] = Frames({0: boxes}, size=(1, 1), complete=True)
    for folder, own in kinds.items():
        if len(own) > 1 and not names(folder):
            raise SkyfuseError(f"{folder} has several classes: name them in a classes.txt")
    return found


def _coco(path: Path, stills: Sequence[Path], name: Namer) -> tuple[dict[Path, Frames], bool]:
    """And whether all its images are among the stills."""
    by_name: dict[str, list[Path]] = defaultdict(list)
    for each in stills:
        by_name[each.name.casefold()].append(each)

    def owner(file_name: str) -> Path | None:
        """Data sets reuse names, so the one with the most of the path, or the nearest, is meant."""
        parts = [part.casefold() for part in PureWindowsPath(file_name).parts]

        def fit(still: Path) -> tuple[int, int, bool]:
            own = [part.casefold() for part in still.parts]
            ends = max(n for n in range(1, len(parts) + 1) if own[-n:] == parts[-n:])
            near = sum(still.is_relative_to(folder) for folder in path.parents)
            return ends, near, still.parent.name.casefold() in path.stem.casefold()

        found = sorted(by_name[parts[-1] if parts else ""], key=fit, reverse=True)[:2]
        if len(found) > 1 and fit(found[0]) == fit(found[1]):
            raise SkyfuseError(
                f"{path} labels {file_name}, which could be {found[0]} or {found[1]}"
            )
        return next(iter(found), None)

    images, count = coco_images(path, name, lambda file_name: bool(owner(file_name)))
    found = {}
    for image, boxes in images:
        size = image.width, image.height
        in_pixels = [box._replace(x=box.x * size[0], w=box.w * size[0]) for box in boxes]
        in_pixels = [box._replace(y=box.y * size[1], h=box.h * size[1]) for box in in_pixels]
        if still := owner(image.file_name):
            found[still] = Frames({0: in_pixels}, size=size, complete=True)
    return found, 0 < len(images) == count
