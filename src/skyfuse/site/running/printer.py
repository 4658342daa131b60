"""Prints from a thread of its own, so that a reader who pauses delays no alert."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

MOST_WAITING = 10_000
SAVING_S = 2.0
"""How long a line waits for its change to reach the disk."""
T = TypeVar("T")


class Printer(Generic[T]):
    def __init__(self, show: Callable[[T], None], warn: Callable[[str], None]) -> None:
        self._show, self._warn, self._changed = show, warn, threading.Condition()
        self._waiting: deque[tuple[float, T]] = deque(maxlen=MOST_WAITING)
        self._skipped, self._closing = 0, False

    def put(self, line: T) -> None:
        with self._changed:
            self._skipped += len(self._waiting) == MOST_WAITING
            self._waiting.append((time.monotonic() + SAVING_S, line))
            self._changed.notify()

    def run(self, wait_for_store: Callable[[float], object] = lambda timeout_s: None) -> None:
        """Until `close`."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if not self._waiting:
                    return
                (due, line), skipped, self._skipped = self._waiting.popleft(), self._skipped, 0
            if skipped:
                self._warn(f"{skipped} lines are left out, since they were not read in time")
            wait_for_store(max(due - time.monotonic(), 0))
            self._show(line)

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
