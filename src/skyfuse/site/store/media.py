"""Files an event's snapshot and clips. A clip is listed first, so that a kill strands none."""

import errno
import os
import sqlite3
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from skyfuse.files import atomic
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store.clips import cut_clip
from skyfuse.site.store.events import Event
from skyfuse.site.store.store import Store

BEFORE_S, AFTER_S, LONGEST_S = 4.0, 2.0, 120.0
SPOOL, UNFINISHED = ".nut", ".part"


def save_snapshot(store: Store, event: Event, jpeg: bytes) -> None:
    path = store.folder / (name := f"snapshots/{event.id}.jpg")
    try:
        with atomic(path) as partial:
            partial.write_bytes(jpeg)
    except OSError:
        return
    row = name, event.id, time.time(), len(jpeg)
    store.write(
        ("REPLACE INTO media (path, event, kind, made, bytes) VALUES (?, ?, 'snapshot', ?, ?)", row)
    )
    event.snapshot = name


def plan_clip(
    store: Store, event: Event, number: int, source: str, origin: Path | None, origin_start: float
) -> Path | None:
    """Without an origin, the source must record its packets in the file that is returned."""
    if not store.shelf.wants_clips:
        return None
    store.shelf.prune()
    if not store.shelf.has_room():
        raise OSError(errno.ENOSPC, "the disk is nearly full")
    name = f"clips/{event.id}-{number}.mp4"
    (store.folder / "clips").mkdir(exist_ok=True)
    columns = "path, event, kind, source, made, origin, origin_start"
    row = name, event.id, source, time.time(), origin and bytes(origin), origin_start
    store.write((f"REPLACE INTO media ({columns}) VALUES (?, ?, 'clip', ?, ?, ?, ?)", row))
    return (store.folder / name).with_suffix(SPOOL)


def finish_clips(store: Store, event: Event, sources: Mapping[str, SourceSettings]) -> list[str]:
    """Returns why any could not be made."""
    faults = []
    for row in store.database.rows(
        "SELECT * FROM media WHERE event = ? AND bytes IS NULL", event.id
    ):
        path = store.folder / row["path"]
        try:
            start_s = _cut(row, event, path, sources.get(row["source"]))
            done = row["origin_start"] + start_s, path.stat().st_size, row["path"]
            store.write(
                ("UPDATE media SET start = ?, bytes = ?, origin = NULL WHERE path = ?", done)
            )
        # No clip may stop the watch, or it would do so at every start.
        except Exception as error:
            faults.append(getattr(error, "strerror", None) or str(error))
            store.write(("DELETE FROM media WHERE path = ?", [row["path"]]))
        for ending in (SPOOL, UNFINISHED):
            with suppress(OSError):
                path.with_suffix(ending).unlink()
    store.shelf.prune()
    return faults


def _cut(row: sqlite3.Row, event: Event, path: Path, source: SourceSettings | None) -> float:
    origin = Path(os.fsdecode(row["origin"])) if row["origin"] else path.with_suffix(SPOOL)
    from_s = max(event.start - BEFORE_S - row["origin_start"], 0)
    to_s = min(event.end + AFTER_S - row["origin_start"], from_s + LONGEST_S)
    sound, rate = (source.sound, source.rate) if source else (False, None)
    start_s = cut_clip(origin, from_s, to_s, path.with_suffix(UNFINISHED), sound, rate)
    path.with_suffix(UNFINISHED).replace(path)
    return start_s
