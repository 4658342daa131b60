"""An alert, as every receiver gets it."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from skyfuse.output.drawing import drawn_size
from skyfuse.output.text import printable
from skyfuse.site.store.events import Event, utc_text

Line = dict[str, Any]
Alert = dict[str, Any]
"""Its `alert` id, `kind`, `title` and `message`, beside the fields of its event or health line."""


def of_events(lines: Sequence[Line]) -> Alert:
    """Of the last one. The others waited for the same cool-down."""
    *earlier, line = lines
    title = f"{line['label'].capitalize()} at {line['sky']}"
    seen = f"{line['confidence']:.0%} sure, by {', '.join(line['sources'])}, since {line['start']}"
    if line.get("count", 1) > 1:
        seen = f"{line['count']} together, {seen}"
    if earlier:
        seen += f", and {len(earlier)} more from {earlier[0]['start']} on"
    return _alert("event", title, seen, line | {"merged": [each["id"] for each in earlier]})


def of_health(line: Line) -> Alert:
    if line["label"] == "ok":
        return _alert("recovery", f"{line['source']} works again", f"Since {line['time']}", line)
    why = f"Since {line['time']}: {line['detail']}"
    return _alert("fault", f"{line['source']} is {line['label']}", why, line)


def trial() -> tuple[Alert, bytes]:
    """With an event's fields, and a picture as large as the snapshot of a detailed 1080p view."""
    event = Event("test", "test", now := time.time(), now, "test", 0, "", "ended", ["test"])
    line = event.to_dict(Path())
    line |= {"time": utc_text(now), "confidence": None, "merged": []}
    width, height = drawn_size(1920, 1080)
    picture = np.random.default_rng(0).integers(110, 126, (height, width), np.uint8)
    cv2.putText(picture, "skyfuse test", (width // 10, height // 2), 0, width / 300, 255, 6)
    alert = _alert("test", "Test alert", "skyfuse can reach you here.", line)
    return alert, cv2.imencode(".jpg", picture)[1].tobytes()


def severity(alert: Alert) -> str:
    """In Apprise's words."""
    return {"event": "warning", "fault": "failure"}.get(alert["kind"], "info")


def described(alert: Alert) -> str:
    return f'"{alert["title"]}" of {alert["time"][:19]}Z'


def _alert(kind: str, title: str, message: str, line: Line) -> Alert:
    own = {"alert": secrets.token_hex(8), "kind": kind}
    own |= {"title": printable(title), "message": printable(message)}
    return own | {name: value for name, value in line.items() if name not in ("type", "tracks")}
