"""Decides what is worth an alert. A cool-down delays and merges alerts, and drops none."""

import json
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from skyfuse.site.alerts import message
from skyfuse.site.alerts.message import Alert, Line
from skyfuse.site.alerts.outbox import Outbox
from skyfuse.site.health.states import FAULTS
from skyfuse.site.settings import AlertSettings
from skyfuse.site.store.queued import QueuedStore

BLIP_S = 5.0
"""A fault that mends sooner, as in a reconnection, is only logged."""


@dataclass
class _Fault:
    """Of one source."""

    line: Line
    since: float
    held: Line | None = None
    """A fault that has lasted, and waits for the cool-down."""
    alerted: bool = False


class Alerts:
    def __init__(
        self,
        settings: AlertSettings,
        store: QueuedStore,
        outboxes: Sequence[Outbox],
        warn: Callable[[str], None],
    ) -> None:
        self._settings, self._store, self._outboxes, self._warn = settings, store, outboxes, warn
        self._lock = threading.Lock()
        self._last: dict[str, float] = {}
        """On the monotonic clock, which no jump of the wall clock lengthens."""
        self._told: dict[str, set[str]] = {}
        """The labels under which each open event has been taken up."""
        self._open: dict[str, str] = {}
        self._most_open: dict[str, int] = {}
        """Each open event's subject, and how many of a subject were open at its last alert."""
        self._held: dict[str, dict[str, Line]] = {}
        self._snapshots: dict[str, bytes | None] = {}
        """Of each subject's last held event."""
        self._faults: dict[str, _Fault] = {}
        self._own: set[str] | None = set()
        """This run's events and alerts, until those of earlier runs have been read."""

    def restore(self) -> None:
        """Takes up what an earlier run left, as soon as the store can be read."""
        queries = [f"SELECT * FROM {name} ORDER BY rowid" for name in ("alerted", "held", "outbox")]
        if self._own is None or not (found := self._store.read(lambda d: [*map(d.rows, queries)])):
            return
        with self._lock:
            (alerted, held, outbox), own, self._own = found, self._own, None
            for subject, then in alerted:
                self._last.setdefault(subject, time.monotonic() - max(time.time() - then, 0))
            for subject, event, line in (row for row in held if row["event"] not in own):
                self._held.setdefault(subject, {})[event] = json.loads(line)
            waiting = defaultdict(list)
            for _, receiver, alert in (row for row in outbox if row["id"] not in own):
                waiting[receiver].append(json.loads(alert))
            for each in self._outboxes:
                each.restore(waiting.pop(each.receiver.name, []))
        for receiver, alerts in waiting.items():
            self._warn(
                f"{receiver} is no longer a receiver. Alerts that wait for it: {len(alerts)}"
            )

    def consider(self, line: Line, snapshot: bytes | None) -> None:
        """Of each change of an event. One more at the same time waits for no cool-down."""
        event, label = line["id"], line["label"]
        with self._lock:
            told, subject = self._told.setdefault(event, set()), f"{label} at {line['sky']}"
            is_new = label in self._settings.labels and label not in told
            told.add(label)
            self._open[event] = subject
            if line["type"] == "end":
                del self._told[event], self._open[event]
            if self._outboxes and (is_new or event in self._held.get(subject, ())):
                self._hold(subject, line, snapshot)
                more = self._count(subject) > max(self._most_open.get(subject, 0), 1)
                self._release(subject, ending=is_new and more)

    def notice_health(self, line: Line) -> None:
        with self._lock:
            fault = self._faults.setdefault(line["source"], _Fault(line, time.monotonic()))
            if not (fault.line["label"] in FAULTS and line["label"] in FAULTS):
                fault.since = time.monotonic()
            fault.line = line

    def tick(self, ending: bool = False) -> None:
        """When `ending`, nothing waits for its cool-down."""
        with self._lock:
            for subject in list(self._held):
                self._release(subject, ending)
            for source, fault in self._faults.items() if self._settings.faults else ():
                self._alert_health(source, fault, ending)

    def _hold(self, subject: str, line: Line, snapshot: bytes | None) -> None:
        self._held.setdefault(subject, {})[line["id"]] = line = line | {"tracks": []}
        self._snapshots[subject] = snapshot
        self._note_own(line["id"])
        holding = "REPLACE INTO held VALUES (?, ?, ?)", [subject, line["id"], json.dumps(line)]
        self._store.write(holding, key=(subject, line["id"]), name=f"the alert for {line['id']}")

    def _release(self, subject: str, ending: bool) -> None:
        if not self._may(subject, ending):
            return
        self._most_open[subject] = self._count(subject)
        lines = sorted(self._held.pop(subject).values(), key=lambda line: line["start"])
        self._post(subject, message.of_events(lines), self._snapshots.pop(subject, None))
        for key in ((subject, line["id"]) for line in lines):
            self._store.write(("DELETE FROM held WHERE subject = ? AND event = ?", key), key=key)

    def _alert_health(self, source: str, fault: _Fault, ending: bool) -> None:
        has_lasted, state = ending or time.monotonic() - fault.since >= BLIP_S, fault.line["label"]
        if has_lasted and state in FAULTS and not fault.alerted:
            fault.held = fault.line
        if fault.held and self._may(subject := f"fault of {source}", ending):
            self._post(subject, message.of_health(fault.held), None)
            fault.held, fault.alerted = None, True
        if has_lasted and state == "ok" and fault.alerted:
            self._post(f"recovery of {source}", message.of_health(fault.line), None)
            fault.alerted = False

    def _count(self, subject: str) -> int:
        return list(self._open.values()).count(subject)

    def _may(self, subject: str, ending: bool) -> bool:
        waited_s = time.monotonic() - self._last.get(subject, -math.inf)
        return ending or waited_s >= self._settings.cool_down_s

    def _post(self, subject: str, alert: Alert, snapshot: bytes | None) -> None:
        """A receiver is not told of its own faults."""
        self._last[subject] = time.monotonic()
        self._note_own(alert["alert"])
        for outbox in self._outboxes:
            if alert.get("source") != outbox.name:
                outbox.post(alert, snapshot)
        noting = "REPLACE INTO alerted VALUES (?, ?)", [subject, time.time()]
        self._store.write(noting, key=("alerted", subject))

    def _note_own(self, name: str) -> None:
        if self._own is not None:
            self._own.add(name)
