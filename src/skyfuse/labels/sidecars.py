"""Finds the label files among others. Their content gives the format, and their name the owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from skyfuse.labels.boxes import frame_named, videos_in_coco
from skyfuse.labels.cvat import videos_in_cvat
from skyfuse.labels.label_studio import is_label_studio, recordings_in_label_studio
from skyfuse.labels.matlab import BOXES_SUFFIX
from skyfuse.labels.raven import is_ravens_heading, recordings_in_raven
from skyfuse.labels.references import referred_to
from skyfuse.labels.rows import numbers_in, rows_of, with_numbers
from skyfuse.labels.text import decoded, read_text
from skyfuse.read.folders import Skipped
from skyfuse.vocabulary import SkyfuseError

Format = Literal[
    "audacity", "raven", "mot", "yolo", "coco", "anti-uav", "matlab", "cvat", "label-studio"
]
SPANS: tuple[Format, ...] = ("audacity", "raven")
_TEXTS = (".txt", ".csv", ".tsv", ".json", ".xml")
_REFERENCES_IN = {"cvat": videos_in_cvat, "label-studio": recordings_in_label_studio}
_SAMPLED_BYTES = 4096
_NAMELESS = re.compile(
    r"gt|(labels?|label track)( \d+)?|_?annotations.*|instances.*|(frame|img)?[_-]?\d+"
)
"""What programs call their exports. Such a file belongs to the only recording in its folder."""
_EXPORTED = re.compile(r"(.*\.\w+?)(-\d+)?\.(mot|audacity)\.txt")


class Sidecar(NamedTuple):
    path: Path
    format: Format
    shared: bool = False
    """Whether it may also describe other recordings."""
    reference: str = ""
    """What it calls this one, in the formats that name their recordings."""


def find_sidecars(
    recordings: Sequence[Path], others: Sequence[Path]
) -> tuple[dict[Path, list[Sidecar]], list[Skipped]]:
    """Each recording's label files, and files that seem meant as such and are not read."""
    formats = {path: form for path in (*recordings, *others) if (form := format_of(path))}
    in_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in recordings:
        if path not in formats:
            in_folder[path.parent].append(path)
    found: dict[Path, list[Sidecar]] = defaultdict(list)
    named = {each.with_suffix("") for own in in_folder.values() for each in own}
    strays = [
        Skipped(path, "it has a recording's name, but no labels that can be read", "format")
        for path in others
        if path.suffix.lower() in _TEXTS and path not in formats
        if path.parent / path.name.partition(".")[0] in named or path.with_suffix("") in named
    ]
    for path, form in sorted(formats.items()):
        if form in _REFERENCES_IN:
            owned, faults = _by_reference(path, _REFERENCES_IN[form](path), in_folder)
            for reference, owner in owned.items():
                found[owner].append(Sidecar(path, form, reference=reference))
            strays += [Skipped(path, fault, "format") for fault in faults]
            continue
        folder = next((each for each in path.parents if each in in_folder), None)
        owners, shared = _owners(path, form, in_folder[folder]) if folder else ([], False)
        for owner in owners:
            found[owner].append(Sidecar(path, form, shared))
        # Radar with a column of remarks has the look of spans.
        if not (owners or path in recordings):
            strays.append(Skipped(path, "labels for no recording beside it", "format"))
    return dict(found), strays


def _owners(path: Path, form: Format, beside: list[Path]) -> tuple[list[Path], bool]:
    """And whether it is a COCO file that its images' names tie to them."""
    owners = _named(path.relative_to(beside[0].parent), beside)
    if not owners and len(beside) == 1 and _NAMELESS.fullmatch(path.stem.casefold()):
        owners = beside
    if form == "coco" and not owners:
        return videos_in_coco(path, beside), True
    if form == "raven":
        owners = recordings_in_raven(path, beside, owners)
    return owners, False


def _by_reference(
    path: Path, references: list[str], in_folder: dict[Path, list[Path]]
) -> tuple[dict[str, Path], list[str]]:
    """The recording that each reference is to, at any depth, and why anything is not read."""
    if not references:
        return {}, ["it holds no boxes on video, and no spans of sound"]
    beside = next((in_folder[each] for each in path.parents if each in in_folder), [])
    is_of_one = beside and len(references) == 1
    named = _named(path.relative_to(beside[0].parent), beside) if is_of_one else []
    recordings = [each for own in in_folder.values() for each in own]
    near = [each for each in recordings if each.is_relative_to(path.parent)] or beside
    only = _owners(path, "cvat", beside)[0] if is_of_one else []
    owned, faults = {}, []
    for reference in references:
        # Cameras reuse names, and files get renamed, so the nearest is meant.
        owners = referred_to(reference, named) or named or referred_to(reference, near) or only
        owners = owners or referred_to(reference, recordings)
        if len(owners) > 1:
            raise SkyfuseError(
                f"{path} labels {reference or 'one recording'}, which could be "
                f"{' or '.join(map(str, owners))}. Put it beside its own, or rename the others"
            )
        if owners:
            owned[reference] = owners[0]
        elif reference:
            faults.append(f"its labels for {reference}: there is no such recording")
        else:
            faults.append("labels for no recording beside it")
    return owned, faults


def format_of(path: Path) -> Format | None:
    if path.name.endswith(BOXES_SUFFIX):
        return "matlab"
    if path.suffix.lower() not in _TEXTS or path.name.startswith(".") or not path.is_file():
        return None
    if path.suffix.lower() == ".json":
        if is_label_studio(text := read_text(path)):
            return "label-studio"
        return "anti-uav" if '"gt_rect"' in text else "coco" if '"annotations"' in text else None
    if path.suffix.lower() == ".xml":
        return "cvat" if re.search(r"<annotations[\s>]", read_text(path)) else None
    with path.open("rb") as file:
        start = file.read(_SAMPLED_BYTES)
    # Cut short, a letter of several bytes would make it another encoding.
    if len(start) == _SAMPLED_BYTES and b"\0" not in start:
        start = start.rpartition(b"\n")[0] or start
    if not (rows := rows_of(decoded(start))):
        return "yolo" if frame_named(path.name) else None
    if any(is_ravens_heading(cells) for _, cells in rows):
        return "raven"
    of_a_frame = path.suffix.lower() == ".txt" and bool(frame_named(path.name))
    votes = Counter(
        _format_of_row(cells, of_a_frame) for _, cells in with_numbers(rows) if cells[0] != "\\"
    )
    return max(votes, key=lambda form: (votes[form], form is not None), default=None)


def _format_of_row(cells: list[str], of_a_frame: bool) -> Format | None:
    numbers = numbers_in(cells)
    if len(cells) > 2 and len(numbers_in(cells[:2])) == len(numbers) == 2:
        return "audacity"
    if not (len(numbers) == sum(map(bool, cells)) >= 5 and numbers[0].is_integer()):
        return None
    # A longer row is an outline, which the reader refuses by name.
    if (len(numbers) <= 7 or of_a_frame) and all(-0.5 <= each <= 1.5 for each in numbers[1:5]):
        return "yolo"
    return "mot" if 6 <= len(numbers) <= 10 else None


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
