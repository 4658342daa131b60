"""What there is to teach: a folder's labelled recordings, or a store's reviewed events."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skyfuse.files import file_digest
from skyfuse.labels.exported import exported_event
from skyfuse.labels.faults import raise_if_any
from skyfuse.labels.folders import Labelled, find_labelled
from skyfuse.labels.marks import Marks
from skyfuse.labels.names import camera_suggested, cut_from
from skyfuse.site.store.database import Database
from skyfuse.site.store.labelled import reviewed_clips
from skyfuse.site.store.schema import FILE
from skyfuse.vocabulary import SkyfuseError

Warn = Callable[[str], None]


class Item(NamedTuple):
    recording: Labelled
    key: str
    group: str
    """Empty where each stretch stands for itself."""
    aliases: Collection[str] = ()
    """The sensors that its source has been taken for. A camera that is grey by night has two."""


class Material(NamedTuple):
    items: list[Item]
    withdrawn: Callable[[str], bool] = lambda key: False
    """Whether an example of an earlier lesson no longer holds, unless it is among the items."""


def is_store(path: Path) -> bool:
    return (path / FILE).is_file()


def of_events(database: Database) -> Callable[[str], bool]:
    """Says whether an example's key is that of one of a store's events."""
    events = {row["id"] for row in database.rows("SELECT id FROM events")}
    return lambda key: key.partition("/")[0] in events


def from_store(folder: Path, warn: Warn) -> Material:
    database = Database(folder, create=False)
    recordings = list(reviewed_clips(database, warn))
    sources = dict(map(tuple, database.rows("SELECT id, sources FROM events")))
    aliases: dict[str, set[str]] = {}
    for own, sensors in database.rows("SELECT DISTINCT sources, sensors FROM events"):
        aliases.setdefault(own, set()).update(json.loads(sensors))
    items = []
    for each in recordings:
        event = each.entry.event
        items.append(Item(each, f"{event}/{each.entry.recording}", event, aliases[sources[event]]))
    if not items:
        raise SkyfuseError(f"{folder} has no reviewed event with a clip. Review some first.")
    return Material(items, of_events(database))


def from_folder(
    folder: Path, classes: Sequence[str], warn: Warn, predictions: bool = False
) -> Material:
    found, skipped = find_labelled(folder, classes, may_add=True, predictions=predictions)
    for path, reason, concern in skipped:
        if concern:
            warn(f"Skipped {path}: {reason}")
    if not found:
        raise SkyfuseError(
            f"{folder} is no store, and has no labelled recordings. Put them in a folder for each "
            f"class, such as {folder / 'drone'} or {folder / 'background'}."
        )
    if any(s.format == "matlab" for each in found for s in each.sidecars) and not find_spec(
        "matio"
    ):
        warn("MATLAB's boxes are left out: reading them needs `pip install mat-io`.")
        found = [each._replace(sidecars=()) for each in found]
    items: dict[str, Item] = {}
    faults = []
    for each in sorted(found, key=lambda each: (each.entry.scene, each.entry.recording)):
        entry, content = each.entry, file_digest(each.path)
        name = PurePosixPath(entry.recording)
        named, event = camera_suggested(name) or "", entry.event or exported_event(name)
        each = each._replace(entry=replace(entry, sensor=entry.sensor or named))
        # A long recording's stretches are held out one by one, or it could not be tried at all.
        group = event or cut_from(entry.recording) or content * (each.marks == Marks())
        key = content + "#audio" * entry.recording.endswith("#audio")
        first = items.setdefault(key, Item(each, key, group)).recording
        if first.entry.label != entry.label:
            faults.append(f"{first.path} ({first.entry.label}) and {each.path} ({entry.label})")
    raise_if_any("These are the same recording, and must have the same label:", faults)
    contents = set(items)
    return Material(list(items.values()), lambda key: key.partition("@")[0] in contents)
