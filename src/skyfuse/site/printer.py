"""Prints from a thread of its own, so that a reader who pauses delays no alert."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from skyfuse.site.alerts.message import Line

MOST_WAITING = 10_000
SAVING_S = 2.0
"""How long a line waits for its change to reach the disk."""


class Printer:
    def __init__(self, show: Callable[[Line], None], warn: Callable[[str], None]) -> None:
        self._show, self._warn, self._changed = show, warn, threading.Condition()
        self._waiting: deque[tuple[float, Callable[[], None]]] = deque(maxlen=MOST_WAITING)
        self._skipped, self._closing = 0, False

    def show(self, line: Line) -> None:
        self._put(SAVING_S * (line["type"] != "health"), partial(self._show, line))

    def warn(self, text: str) -> None:
        self._put(0, partial(self._warn, text))

    def run(self, wait_for_store: Callable[[float], object]) -> None:
        """Until `close`."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if not self._waiting:
                    return
                (due, printing), skipped, self._skipped = self._waiting.popleft(), self._skipped, 0
            if skipped:
                self._warn(f"{skipped} lines are left out, since they were not read in time")
            wait_for_store(max(due - time.monotonic(), 0))
            printing()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()

    def _put(self, wait_s: float, printing: Callable[[], None]) -> None:
        with self._changed:
            self._skipped += len(self._waiting) == MOST_WAITING
            self._waiting.append((time.monotonic() + wait_s, printing))
            self._changed.notify()
