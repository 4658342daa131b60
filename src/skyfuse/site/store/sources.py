"""What the store knows of each source: its last picture, and the masks drawn on it."""

import json
import os
import time
from pathlib import Path
from typing import Any

from skyfuse.site.store.database import Database, Statement

LOOK_S = 20.0
Areas = list[list[tuple[float, float]]]


def noting(source: str, **values: Any) -> Statement:
    names = ", ".join(values)
    changes = ", ".join(f"{name} = excluded.{name}" for name in values)
    return (
        f"INSERT INTO sources (name, {names}) VALUES (?{', ?' * len(values)}) "
        f"ON CONFLICT (name) DO UPDATE SET {changes}",
        [source, *values.values()],
    )


def is_looked_at(database: Database, within_s: float = LOOK_S) -> bool:
    """Whether someone has the page open."""
    return abs(time.time() - float(database.fact("looked at") or 0)) < within_s


def known_sources(database: Database) -> list[dict[str, Any]]:
    """`masks` are those that were drawn, and `fixed_masks` those of the site file."""
    rows = database.rows(
        "SELECT name, listed, pictured, is_camera, fixed_masks, "
        "coalesce(s.camera, name) AS camera, coalesce(areas, '[]') AS masks FROM sources s "
        "LEFT JOIN masks m ON m.camera = coalesce(s.camera, name) ORDER BY name"
    )
    return [dict(row) | {n: json.loads(row[n]) for n in ("masks", "fixed_masks")} for row in rows]


def watched_names(database: Database) -> set[str]:
    """Of every source and sky that has ever been watched."""
    return {name for row in database.rows("SELECT name, sky FROM sources") for name in row if name}


def masking(camera: str, areas: Areas) -> Statement:
    return "REPLACE INTO masks VALUES (?, ?)", [camera, json.dumps(areas)]


def claiming_masks(source: str, camera: str) -> Statement:
    """Those that a store of version 2 kept by name go to the first camera that has that name."""
    return "UPDATE OR IGNORE masks SET camera = ? WHERE camera = ?", [camera, source]


def drawn_masks(database: Database, cameras: dict[str, str]) -> dict[str, Areas]:
    """Of each source, from its camera."""
    kept = {camera: json.loads(areas) for camera, areas in database.rows("SELECT * FROM masks")}
    return {name: kept.get(camera, kept.get(name, [])) for name, camera in cameras.items()}


def masks_for(database: Database, name: str, path: Path) -> Areas:
    """All masks of the source that is this file or its nearest folder, or else has this name."""
    rows = database.rows("SELECT path, name FROM sources WHERE path NOT NULL ORDER BY listed")
    owners, whole = {Path(os.fsdecode(own)): source for own, source in rows}, path.resolve()
    name = next((owners[each] for each in (whole, *whole.parents) if each in owners), name)
    sources = (each for each in known_sources(database) if each["name"] == name)
    return [area for each in sources for area in (*each["fixed_masks"], *each["masks"])]


def stored_picture(database: Database, source: str) -> bytes | None:
    rows = database.rows("SELECT picture FROM sources WHERE name = ?", source)
    return rows[0][0] if rows else None
