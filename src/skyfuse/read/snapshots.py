"""Tells the pictures that only show a recording beside them from stills of their own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

_ENDING = re.compile(
    r"[ _.-](thumb(nail)?|snap(shot)?|poster|preview|cover|(frame[ _-]?)?\d+)(_\w+\.rf\.\w+)?$"
)
_FRAME = re.compile(r"frame[_-]?\d+")
_ARTWORK = re.compile(r"cover|folder|albumart.*")
_ASIDE = re.compile(r"thumb(nail)?s?|snap(shot)?s?|previews?|posters?")


def snapshots_among(stills: Iterable[Path], recordings: Sequence[Path]) -> set[Path]:
    """A thumbnail, a spectrogram or an extracted frame bears its recording's name.

    It lies beside the recording, in a folder below it, or in a folder for snapshots next to it.
    """
    names: dict[Path, set[str]] = defaultdict(set)
    nearby: dict[Path, set[str]] = defaultdict(set)
    counts: dict[Path, int] = defaultdict(int)
    for path in recordings:
        own = {path.stem.casefold(), path.name.casefold(), path.name.casefold().replace(".", "_")}
        names[path.parent] |= own
        nearby[path.parent.parent] |= own | {_ENDING.sub("", path.stem.casefold())}
        counts[path.parent] += 1

    def is_snapshot(path: Path) -> bool:
        stem = path.stem.casefold()
        own = {stem, _ENDING.sub("", stem)}
        if _ASIDE.fullmatch(path.parent.name.casefold()) and own & nearby[path.parent.parent]:
            return True
        if not (folder := next((each for each in path.parents if counts[each]), None)):
            return False
        between = {part.casefold() for part in path.parent.relative_to(folder).parts}
        is_only = counts[folder] == 1 and _FRAME.fullmatch(stem)
        return bool((own | between) & names[folder] or is_only or _ARTWORK.fullmatch(stem))

    return set(filter(is_snapshot, stills))
