"""Delivers one receiver's alerts, in a thread of its own. They wait in the store until then."""

import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from skyfuse.site.alerts.message import Alert, Receiver
from skyfuse.site.store.database import Statement
from skyfuse.site.store.store import Store

LONGEST_PAUSE_S = 30
PICTURES_IN_MEMORY = 8
"""For when the disk is full. Later alerts take their snapshot from the store."""


class Outbox:
    def __init__(self, receiver: Receiver, store: Store, warn: Callable[[str], None]) -> None:
        self._receiver, self._store, self._warn = receiver, store, warn
        query = "SELECT alert FROM outbox WHERE receiver = ? ORDER BY rowid"
        self._waiting: deque[tuple[Alert, bytes | None]] = deque(
            (json.loads(text), None) for (text,) in store.database.rows(query, receiver.name)
        )
        self._wake, self._closing = threading.Event(), False

    def keeping(self, alert: Alert) -> Statement:
        return "REPLACE INTO outbox VALUES (?, ?, ?)", [*self._key(alert), json.dumps(alert)]

    def post(self, alert: Alert, snapshot: bytes | None) -> None:
        self._waiting.append((alert, snapshot if len(self._waiting) < PICTURES_IN_MEMORY else None))
        self._wake.set()

    def close(self) -> None:
        """`run` then tries once more, and returns."""
        self._closing = True
        self._wake.set()

    def run(self) -> None:
        pause_s = 0.0
        while True:
            self._wake.clear()
            last, failing = self._closing, bool(pause_s)
            pause_s = 0 if self._deliver_all() else min(2 * pause_s or 1, LONGEST_PAUSE_S)
            if bool(pause_s) != failing:
                how = "cannot be reached: its alerts wait" if pause_s else "is reached again"
                self._warn(f"{self._receiver.name} {how}")
            if last:
                return
            self._wake.wait(pause_s or None)

    def _deliver_all(self) -> bool:
        """Oldest first. The newest is tried too, in case the receiver refuses only the oldest."""
        while self._waiting:
            if not any(map(self._deliver, dict.fromkeys((0, len(self._waiting) - 1)))):
                return False
        return True

    def _deliver(self, position: int) -> bool:
        alert, snapshot = self._waiting[position]
        with suppress(OSError):
            if alert.get("snapshot") and not snapshot:
                snapshot = Path(alert["snapshot"]).read_bytes()
        if not self._receiver.send(alert, snapshot):
            return False
        del self._waiting[position]
        self._store.write(("DELETE FROM outbox WHERE id = ? AND receiver = ?", self._key(alert)))
        return True

    def _key(self, alert: Alert) -> list[str]:
        return [alert["alert"], self._receiver.name]
