"""data/outside.csv: excerpts from other people's cameras and microphones, and what each is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from skyfuse.labels.catalogue import Entry, parse_entry
from skyfuse.labels.faults import raise_if_any
from skyfuse.labels.table import parse_table
from skyfuse.pipeline.corpus.manifest import OUTSIDE

PUBLIC_CLASSES = ("airplane", "background", "bird", "drone", "helicopter")
TRAIN, BACKDROP, FIELD = USES = "train", "backdrop", "field"
HEADINGS = (
    "path",
    "use",
    "sensor",
    "label",
    "scene",
    "fold",
    "start_s",
    "seconds",
    "url",
    "sha256",
)


@dataclass(frozen=True)
class Excerpt:
    path: str
    """Under data/raw."""
    use: str
    entry: Entry
    start_s: float | None
    seconds: float | None
    url: str
    sha256: str
    """Of the original that it is cut from."""


def read_outside(data: Path, classes: Sequence[str] = ()) -> list[Excerpt]:
    listing = data / "outside.csv"
    if not listing.exists():
        return []
    known = sorted({*classes, *PUBLIC_CLASSES})
    excerpts = list(dict.fromkeys(parse_table(listing, HEADINGS, lambda row: _excerpt(row, known))))
    scored = {mark for each in excerpts if each.use == FIELD for mark in _marks(each)}
    raise_if_any(
        f"Field recordings are only ever scored. In {listing}, these share a file, an original or "
        "a scene with one:",
        [each.path for each in excerpts if each.use != FIELD and scored & _marks(each)],
    )
    return excerpts


def _excerpt(cells: dict[str, str], classes: Sequence[str]) -> Excerpt:
    use, path = cells.get("use", "").casefold(), cells["path"].replace("\\", "/")
    if use not in USES:
        raise ValueError(f"unknown use {cells.get('use', '')!r}; use one of {', '.join(USES)}")
    parts = PurePosixPath(path).parts
    if parts[:2] != (OUTSIDE, use) or len(parts) < 3 or ".." in parts:
        raise ValueError(f"a {use} recording must lie in {OUTSIDE}/{use}/, unlike {path!r}")
    required = ("sensor", "label", "scene") + ("fold",) * (use != FIELD)
    name = str(PurePosixPath(path).with_suffix(""))
    entry = parse_entry(cells | {"recording": name}, classes, required)
    start_s, seconds = (
        float(cells[column].replace(",", ".")) if cells.get(column) else None
        for column in ("start_s", "seconds")
    )
    url, sha256 = cells.get("url", ""), cells.get("sha256", "").lower()
    return Excerpt("/".join(parts), use, entry, start_s, seconds, url, sha256)


def _marks(excerpt: Excerpt) -> set[str]:
    return {excerpt.url, excerpt.sha256, excerpt.entry.scene} - {""}
