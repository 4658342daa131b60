"""The state of each source. Only a change is reported, so a dead camera floods no log."""

import math
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

State = Literal["ended", "down", "black", "obscured", "frozen", "silent", "behind", "damaged", "ok"]
"""The earlier hides the later."""
FAULTS = ("down", "black", "obscured", "frozen", "silent", "behind", "damaged")


class Condition(NamedTuple):
    state: State
    detail: str = ""


class Health:
    """A source has several parts, such as its link and each track, and is as the worst of them."""

    def __init__(self, report: Callable[[str, Condition], None]) -> None:
        self._report, self._lock = report, threading.RLock()
        self._parts: dict[str, dict[object, tuple[Condition, float]]] = {}
        self._shown: dict[str, tuple[Condition, float]] = {}

    def set(
        self, source: str, part: object, condition: Condition | None, lasts_s: float = math.inf
    ) -> None:
        with self._lock:
            parts = self._parts.setdefault(source, {})
            parts.pop(part, None)
            if condition:
                parts[part] = condition, time.monotonic() + lasts_s
            self._show(source)

    def set_fault(self, source: str, part: object, fault: str | None) -> None:
        """The part is down for this reason, or is mended."""
        self.set(source, part, Condition("down", fault) if fault else None)

    def reset(self, source: str, condition: Condition) -> None:
        """What was known of its parts no longer holds."""
        with self._lock:
            self._parts[source] = {}
            self.set(source, "link", condition)

    def states(self) -> dict[str, tuple[Condition, float]]:
        """Each source's, with its present reason, and since when it has had that state."""
        with self._lock:
            return dict(self._shown)

    def expire(self) -> None:
        with self._lock:
            for source, parts in self._parts.items():
                for part in [part for part, own in parts.items() if own[1] < time.monotonic()]:
                    self.set(source, part, None)

    def _show(self, source: str) -> None:
        conditions = (condition for condition, _ in self._parts[source].values())
        before, since = self._shown.get(source, (None, 0.0))
        mended = Condition("ok") if before else None
        worst = min(conditions, key=lambda each: get_args(State).index(each.state), default=mended)
        if worst and worst.state != (before and before.state):
            self._shown[source] = worst, time.time()
            self._report(source, worst)
        elif worst:
            self._shown[source] = worst, since
