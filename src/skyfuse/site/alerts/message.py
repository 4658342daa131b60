"""An alert, as every receiver gets it."""

import secrets
import time
from typing import Any, Protocol

from skyfuse.output.text import printable
from skyfuse.site.store.events import utc_text

Alert = dict[str, Any]
"""Its `alert` id, `kind`, `title` and `message`, beside the fields of its event or health line."""


class Receiver(Protocol):
    name: str
    """It holds no secret, and stays when a password changes."""

    def send(self, alert: Alert, snapshot: bytes | None) -> bool:
        """Whether it was delivered."""


def of_event(line: dict[str, Any]) -> Alert:
    title = f"{line['label'].capitalize()} at {line['sky']}"
    seen = f"{line['confidence']:.0%} sure, by {', '.join(line['sources'])}, since {line['start']}"
    return _alert("event", title, seen, line)


def of_health(line: dict[str, Any]) -> Alert:
    if line["label"] == "ok":
        return _alert("recovery", f"{line['source']} works again", f"Since {line['time']}", line)
    why = f"Since {line['time']}: {line['detail']}"
    return _alert("fault", f"{line['source']} is {line['label']}", why, line)


def trial() -> Alert:
    line = {"id": "test", "time": utc_text(time.time()), "label": "test", "confidence": None}
    return _alert("test", "Test alert", "skyfuse can reach you here.", line)


def _alert(kind: str, title: str, message: str, line: dict[str, Any]) -> Alert:
    own = {"alert": secrets.token_hex(8), "kind": kind}
    own |= {"title": printable(title), "message": printable(message)}
    return own | {name: value for name, value in line.items() if name not in ("type", "tracks")}
