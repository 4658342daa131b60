"""Delivers one receiver's alerts in order, in a thread of its own. They wait in the store too."""

import json
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skyfuse.site.alerts.message import Alert, described
from skyfuse.site.alerts.receiver import Receiver, Undelivered, deliver, from_error
from skyfuse.site.health.states import Condition, Health
from skyfuse.site.store.queued import QueuedStore

FIRST_PAUSE_S, LONGEST_PAUSE_S, UNREACHABLE_PAUSE_S = 1.0, 30.0, 5.0
SLOW_S = 15.0
FAILING_S = 600.0
"""An alert on which the receiver has failed for this long counts as refused."""
GIVEN_UP_S = 60.0
"""How long an alert that was given up shows as a fault."""
PICTURES_IN_MEMORY = 8
"""For when the disk is full. Later alerts take their snapshot from the store."""


@dataclass(eq=False)
class _Waiting:
    alert: Alert
    snapshot: bytes | None = None
    failures: int = 0
    failing_since: float = math.inf
    refusal: str | None = None


class Outbox:
    """An alert is given up only when the receiver refuses it and takes a later one."""

    def __init__(
        self, receiver: Receiver, store: QueuedStore, health: Health, warn: Callable[[str], None]
    ) -> None:
        self.receiver, self.name = receiver, health_name(receiver)
        self._store, self._health, self._warn = store, health, warn
        self._waiting: list[_Waiting] = []
        self._wake, self._closing = threading.Event(), threading.Event()
        self._sending_since, self._cause, self._warned_of_picture = math.inf, "", False

    def restore(self, alerts: Sequence[Alert]) -> None:
        """Those that an earlier run left."""
        self._waiting[:0] = map(_Waiting, alerts)
        self._wake.set()

    def post(self, alert: Alert, snapshot: bytes | None) -> None:
        key, name = self._key(alert), f"the alert {described(alert)} for {self.receiver.name}"
        keeping = "REPLACE INTO outbox VALUES (?, ?, ?)", [*key, json.dumps(alert)]
        self._store.write(keeping, key=key, name=name)
        in_memory = len(self._waiting) < PICTURES_IN_MEMORY
        self._waiting.append(_Waiting(alert, snapshot if in_memory else None))
        self._wake.set()

    def tick(self) -> None:
        """Notices what the delivering thread cannot, since it is waiting."""
        if time.monotonic() - self._sending_since > SLOW_S and not self._cause:
            self._report(f"it has not answered for {SLOW_S:g} s")

    def close(self) -> None:
        """`run` then tries once more, and returns."""
        self._closing.set()
        self._wake.set()

    def undelivered(self) -> str | None:
        """For the user, when the watch stops."""
        if waiting := self._summary():
            return f"{self.receiver.name}: {waiting}: {self._cause or 'it has not answered yet'}"
        return None

    def run(self) -> None:
        pause_s = 0.0
        while True:
            self._wake.clear()
            last, fault = self._closing.is_set(), self._deliver_all()
            self._report(str(fault) if fault else "")
            if last or (fault and fault.retry_after_s and self._closing.wait(fault.retry_after_s)):
                return
            if not fault:
                pause_s = 0
                self._wake.wait()
            elif not fault.retry_after_s:
                longest_s = UNREACHABLE_PAUSE_S if fault.failure == "unreachable" else math.inf
                pause_s = min(2 * pause_s or FIRST_PAUSE_S, LONGEST_PAUSE_S, longest_s)
                self._wake.wait(pause_s)

    def _deliver_all(self) -> Undelivered | None:
        """Returns why some still wait."""
        while waiting := list(self._waiting):
            fault = self._deliver(taken := waiting[0])
            later = next((each for each in waiting if not each.refusal), None)
            if fault and taken.refusal and later and not fault.retry_after_s:
                fault = self._deliver(taken := later)
            if fault and fault.failure != "partial":
                return fault
            for each in waiting[: waiting.index(taken)]:
                self._settle(each, each.refusal)
            self._settle(taken, str(fault) if fault else None)
            self._report("")
        return None

    def _deliver(self, each: _Waiting) -> Undelivered | None:
        snapshot, self._sending_since = each.snapshot, time.monotonic()
        with suppress(OSError):
            if each.alert.get("snapshot") and not snapshot:
                snapshot = Path(each.alert["snapshot"]).read_bytes()
        try:
            without = deliver(self.receiver, each.alert, snapshot, each.failures > 1)
        # No receiver may stop the watch, or it would do so at every start.
        except Exception as error:
            fault = error if isinstance(error, Undelivered) else from_error(error)
            now, failed = time.monotonic(), fault.failure == "failed"
            each.failures += failed
            each.failing_since = min(each.failing_since, now) if failed else math.inf
            refused = fault.failure == "refused" or now - each.failing_since > FAILING_S
            each.refusal = str(fault) if refused else None
            return fault
        finally:
            self._sending_since = math.inf
        if without and not self._warned_of_picture:
            self._warned_of_picture = True
            self._warn(f"{self.receiver.name} gets alerts without their picture: {without}")
        return None

    def _settle(self, each: _Waiting, fault: str | None) -> None:
        self._waiting.remove(each)
        key = self._key(each.alert)
        self._store.write(("DELETE FROM outbox WHERE id = ? AND receiver = ?", key), key=key)
        if fault:
            lost = f"did not get {described(each.alert)}, which is not sent again: {fault}"
            self._warn(f"{self.receiver.name} {lost}")
            self._health.set(self.name, "given up", Condition("down", f"it {lost}"), GIVEN_UP_S)

    def _report(self, cause: str) -> None:
        self._cause = cause
        self._health.set_fault(self.name, "delivery", cause and f"{self._summary()}: {cause}")

    def _summary(self) -> str:
        waiting = list(self._waiting)
        more = f" and {len(waiting) - 1} more are" if len(waiting) > 1 else " is"
        return f"{described(waiting[0].alert)}{more} not delivered" if waiting else ""

    def _key(self, alert: Alert) -> tuple[str, str]:
        return alert["alert"], self.receiver.name


def health_name(receiver: Receiver) -> str:
    return f"({receiver.name})"
