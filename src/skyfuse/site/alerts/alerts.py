"""Decides what is worth an alert. A cool-down puts one off, and drops it only if it is over."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from skyfuse.site.alerts import message
from skyfuse.site.alerts.message import Alert
from skyfuse.site.alerts.mqtt import Mqtt
from skyfuse.site.alerts.outbox import Outbox
from skyfuse.site.health import FAULTS
from skyfuse.site.settings import AlertSettings
from skyfuse.site.store.database import Statement
from skyfuse.site.store.store import Store

BLIP_S = 5.0
"""A fault that mends sooner, as in a reconnection, is only logged."""


class Alerts:
    def __init__(
        self, settings: AlertSettings, store: Store, outboxes: Sequence[Outbox], mqtt: Mqtt | None
    ) -> None:
        self._settings, self._store, self._outboxes, self._mqtt = settings, store, outboxes, mqtt
        self._lock = threading.Lock()
        # On the monotonic clock, which no jump of the wall clock lengthens.
        self._last = {
            subject: time.monotonic() - max(time.time() - then, 0)
            for subject, then in store.database.rows("SELECT * FROM alerted")
        }
        self._told: dict[str, set[str]] = {}
        """The labels under which each open event has been alerted."""
        self._health: dict[str, tuple[float, dict[str, Any]]] = {}
        self._failed: set[str] = set()

    def consider(self, line: dict[str, Any], snapshot: bytes | None, saving: Statement) -> None:
        """Saves an event together with its alert, so that a kill cannot part them."""
        with self._lock:
            told, label = self._told.setdefault(line["id"], set()), line["label"]
            subject = f"{label} at {line['sky']}"
            due = label in self._settings.labels and label not in told and self._may(subject)
            told |= {label} if due else set()
            if line["type"] == "end":
                del self._told[line["id"]]
        if self._mqtt and snapshot and (due or line["type"] == "start"):
            self._mqtt.show_snapshot(line["sky"], snapshot)
        if due:
            self._post(subject, message.of_event(line), snapshot, saving)
        else:
            self._store.write(saving)

    def notice(self, line: dict[str, Any]) -> None:
        """Of every line that is told."""
        if self._mqtt:
            self._mqtt.notice(line)
        if line["type"] == "health":
            since, before = self._health.get(line["source"], (0, {"label": "ok"}))
            goes_on = before["label"] in FAULTS and line["label"] in FAULTS
            self._health[line["source"]] = since if goes_on else time.monotonic(), line

    def tick(self, ending: bool = False) -> None:
        for source, (since, line) in list(self._health.items()) if self._settings.faults else ():
            if time.monotonic() - since < BLIP_S and not ending:
                continue
            subject = f"fault of {source}"
            if line["label"] in FAULTS and source not in self._failed and self._may(subject):
                self._failed.add(source)
                self._post(subject, message.of_health(line), None)
            elif line["label"] == "ok" and source in self._failed:
                self._failed.remove(source)
                self._post(f"recovery of {source}", message.of_health(line), None)

    def _may(self, subject: str) -> bool:
        now = time.monotonic()
        if subject in self._last and now - self._last[subject] < self._settings.cool_down_s:
            return False
        self._last[subject] = now
        return True

    def _post(self, subject: str, alert: Alert, snapshot: bytes | None, *more: Statement) -> None:
        noting = "REPLACE INTO alerted VALUES (?, ?)", [subject, time.time()]
        kept = [outbox.keeping(alert) for outbox in self._outboxes]
        self._store.write(*more, *kept, *([noting] if kept else []))
        for outbox in self._outboxes:
            outbox.post(alert, snapshot)
