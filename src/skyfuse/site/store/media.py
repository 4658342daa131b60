"""Files an event's snapshot and clips. A clip is listed first, so that a kill strands none."""

import errno
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skyfuse.files import atomic
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store.clips import cut_clip
from skyfuse.site.store.events import Event
from skyfuse.site.store.store import PlannedClip, Store

BEFORE_S, AFTER_S, LONGEST_S = 4.0, 2.0, 120.0
SPOOL, UNFINISHED = ".nut", ".part"


def save_snapshot(store: Store, event: Event, jpeg: bytes) -> None:
    path = store.folder / (name := f"snapshots/{event.id}.jpg")
    try:
        with atomic(path) as partial:
            partial.write_bytes(jpeg)
    except OSError:
        return
    row = name, event.id, store.retention.clock.now(), len(jpeg)
    store.write(
        ("REPLACE INTO media (path, event, kind, made, bytes) VALUES (?, ?, 'snapshot', ?, ?)", row)
    )
    event.snapshot = name


def plan_clip(
    store: Store,
    event: Event,
    number: int,
    source: str,
    origin: Path | None,
    origin_start: float,
    start: float,
) -> PlannedClip | None:
    """Without an origin, the source must record its packets beside the clip, in a `SPOOL`."""
    if not store.retention.wants_clips:
        return None
    store.prune()
    if not store.retention.has_room():
        raise OSError(errno.ENOSPC, "the disk is nearly full")
    name = f"clips/{event.id}-{number}.mp4"
    (store.folder / "clips").mkdir(exist_ok=True)
    clip = PlannedClip(name, source, origin, origin_start, start)
    row = event.id, store.retention.clock.now(), name, source, origin and bytes(origin), *clip[3:]
    columns = f"kind, event, made, {', '.join(PlannedClip._fields)}"
    store.write((f"REPLACE INTO media ({columns}) VALUES ('clip', ?, ?, ?, ?, ?, ?, ?)", row))
    store.planned.setdefault(event.id, []).append(clip)
    return clip


def finish_clips(
    store: Store,
    event: Event,
    sources: Mapping[str, SourceSettings],
    clips: Sequence[PlannedClip] | None = None,
) -> list[str]:
    """Adds these to the event, or else all that are left. Returns why any could not be made."""
    faults = []
    if clips is None:
        clips = (
            store.planned.pop(event.id) if event.id in store.planned else _stranded(store, event)
        )
    for clip in clips:
        path = store.folder / clip.path
        try:
            start = clip.origin_start + _cut(clip, event, path, sources.get(clip.source))
            done = start, path.stat().st_size, clip.path
        # No clip may stop the watch, or it would do so at every start.
        except Exception as error:
            faults.append(getattr(error, "strerror", None) or str(error))
            store.write(("DELETE FROM media WHERE path = ?", [clip.path]))
        else:
            store.write(
                ("UPDATE media SET start = ?, bytes = ?, origin = NULL WHERE path = ?", done)
            )
            event.clips.append({"source": clip.source, "path": clip.path, "start": start})
        for ending in (SPOOL, UNFINISHED):
            with suppress(OSError):
                path.with_suffix(ending).unlink()
    store.prune()
    return faults


def _stranded(store: Store, event: Event) -> list[PlannedClip]:
    """Those that a killed run had planned."""
    columns = ", ".join(PlannedClip._fields)
    query = f"SELECT {columns} FROM media WHERE event = ? AND bytes IS NULL"
    return [
        PlannedClip(path, source, origin and Path(os.fsdecode(origin)), *times)
        for path, source, origin, *times in store.read(lambda db: db.rows(query, event.id)) or ()
    ]


def _cut(clip: PlannedClip, event: Event, path: Path, source: SourceSettings | None) -> float:
    origin = clip.origin or path.with_suffix(SPOOL)
    start = event.start - BEFORE_S if clip.start is None else clip.start
    from_s = max(start - clip.origin_start, 0)
    to_s = min(event.end + AFTER_S - clip.origin_start, from_s + LONGEST_S)
    sound, rate = (source.sound, source.rate) if source else (False, None)
    start_s = cut_clip(origin, from_s, to_s, path.with_suffix(UNFINISHED), sound, rate)
    path.with_suffix(UNFINISHED).replace(path)
    return start_s
