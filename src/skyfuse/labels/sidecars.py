"""Finds the label files among others. Their content gives the format, and their name the owner."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from skyfuse.labels.boxes import frame_named
from skyfuse.labels.matlab import BOXES_SUFFIX
from skyfuse.labels.text import decoded, read_text

Format = Literal["audacity", "raven", "mot", "yolo", "coco", "anti-uav", "matlab"]
SPANS: tuple[Format, ...] = ("audacity", "raven")
_TEXTS = (".txt", ".csv", ".tsv", ".json")
_N = r"-?\d+(?:[.,]\d+)?(?:e-?\d+)?"
_FIRST_LINES: dict[Format, re.Pattern[str]] = {
    "raven": re.compile(r".*begin time \(s\).*", re.I),
    "mot": re.compile(r"\d+(?:\.0+)?(?:[,;\s]\s*-?\d+(?:\.\d+)?(?:e-?\d+)?){5,9},?\s*"),
    "yolo": re.compile(rf"\d+(?: +[01](?:\.\d+)?(?:e-?\d+)?| +\d\.\d+e-\d+){{4}}(?: +{_N})*\s*"),
    # A third column of numbers is radar's.
    "audacity": re.compile(rf"{_N}\t{_N}\t(?!{_N}$).*"),
}
_NAMELESS = re.compile(r"gt|labels?|label track|_?annotations.*|instances.*|(frame|img)?[_-]?\d+")
"""What programs call their exports. Such a file belongs to the only recording in its folder."""
_EXPORTED = re.compile(r"(.*\.\w+?)(-\d+)?\.(mot|audacity)\.txt")


class Sidecar(NamedTuple):
    path: Path
    format: Format
    shared: bool = False
    """Whether it may also describe other recordings."""


def find_sidecars(
    recordings: Sequence[Path], others: Iterable[Path]
) -> tuple[dict[Path, list[Sidecar]], list[Path]]:
    """Each recording's label files, and those that belong to none."""
    formats = {path: form for path in (*recordings, *others) if (form := format_of(path))}
    in_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in recordings:
        if path not in formats:
            in_folder[path.parent].append(path)
    found: dict[Path, list[Sidecar]] = defaultdict(list)
    strays = []
    for path, form in sorted(formats.items()):
        folder = next((each for each in path.parents if each in in_folder), None)
        beside = in_folder[folder] if folder else []
        owners = _named(path.relative_to(folder), beside) if folder else []
        if not owners and len(beside) == 1 and _NAMELESS.fullmatch(path.stem.casefold()):
            owners = beside
        if shared := not owners and form == "coco":
            owners = beside
        elif form == "raven" and "begin file" in (text := read_text(path).casefold()):
            owners = sorted({*owners, *(r for r in beside if f"\t{r.name.casefold()}" in text)})
        for owner in owners:
            found[owner].append(Sidecar(path, form, shared))
        strays += [] if owners else [path]
    return dict(found), strays


def format_of(path: Path) -> Format | None:
    if path.name.endswith(BOXES_SUFFIX):
        return "matlab"
    if path.suffix.lower() not in _TEXTS or path.name.startswith(".") or not path.is_file():
        return None
    if path.suffix.lower() == ".json":
        text = read_text(path)
        return "anti-uav" if '"gt_rect"' in text else "coco" if '"annotations"' in text else None
    with path.open("rb") as file:
        start = file.read(2048)
    # Cut short, a letter of several bytes would make it another encoding.
    start = start if len(start) < 2048 or b"\0" in start else start.rpartition(b"\n")[0] or start
    if not (text := decoded(start).lstrip()):
        return "yolo" if frame_named(path.name) else None
    line = text.splitlines()[0]
    fitting = [form for form, pattern in _FIRST_LINES.items() if pattern.fullmatch(line)]
    return "yolo" if "yolo" in fitting else next(iter(fitting), None)


def _named(path: Path, recordings: Sequence[Path]) -> list[Path]:
    """Those with the longest name that the file's, or one of its folders', begins with."""
    if exported := _EXPORTED.fullmatch(path.name):
        # `predict --out` spells odd letters as _, and may put folders before the name.
        ends = {each: "_" + re.sub(r"[^\w.-]", "_", each.name).lstrip(".-") for each in recordings}
        if fitting := [each for each, end in ends.items() if f"_{exported[1]}".endswith(end)]:
            return [max(fitting, key=lambda each: len(each.name))]
    parts = [part.casefold() for part in path.parts]

    def fit(name: str) -> int:
        name = name.casefold()
        begun = (part[len(name) :][:1] for part in parts if part.startswith(name))
        return len(name) * any(after in ("", *"._- ") for after in begun)

    fits = {each: max(fit(each.name), fit(each.stem)) for each in recordings}
    best = max(fits.values())
    return [each for each in recordings if fits[each] == best > 0]
