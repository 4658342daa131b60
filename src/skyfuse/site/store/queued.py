"""The store as a watch writes it, from a thread of its own. No fault of it delays an alert."""

import sqlite3
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from skyfuse.site.health.states import Condition, Health
from skyfuse.site.settings import ClipSettings
from skyfuse.site.store.database import Database, Statement, saving
from skyfuse.site.store.events import Event
from skyfuse.site.store.repair import is_damage, repair
from skyfuse.site.store.status import LOCK
from skyfuse.site.store.store import Store, T
from skyfuse.vocabulary import SkyfuseError

NAME = "(store)"
"""Under which its health is reported."""
READ_WAIT_S, WRITE_WAIT_S, RETRY_S, HUNG_S = 0.5, 5.0, 1.0, 30.0
PRUNING_S, NOTING_S = 60.0, 600.0
MOST_BYTES, _ROW_BYTES = 2**26, 1000


class _Write(NamedTuple):
    statements: tuple[Statement, ...]
    size: int
    name: str
    """Of what the user would miss, if anything."""


class QueuedStore(Store):
    """What cannot be written waits in memory. What is lost from there is named to `warn`."""

    def __init__(
        self, folder: Path, limits: ClipSettings, health: Health, warn: Callable[[str], None]
    ) -> None:
        self._lock = FileLock(folder.absolute() / LOCK, thread_local=False)
        with suppress(OSError):
            self._claim()
        super().__init__(Database(folder, create=True, wait_s=WRITE_WAIT_S), limits)
        self._reader = Database(folder, create=True, wait_s=READ_WAIT_S)
        self._health, self._warn, self._changed = health, warn, threading.Condition()
        self._waiting: dict[Hashable, _Write] = {}
        self._bytes, self._queued, self._saved, self._closing = 0, 0, 0, False
        self._checked = self._prune = self._has_lost = False
        self._repairs, self._damaged = 0, set[int]()
        """Damage goes by the repairs before it, since a read may outlast its file."""
        self._round_began = self._pruned = time.monotonic()
        self._noted, self._repair_at = -NOTING_S, 0.0
        self.fault: str | None = None

    def write(self, *statements: Statement, key: Hashable = None, name: str = "") -> None:
        """Returns at once."""
        texts = (v for _, values in statements for v in values if isinstance(v, str | bytes))
        write, lost = _Write(statements, _ROW_BYTES + sum(map(len, texts)), name), []
        with self._changed:
            earlier = self._waiting.get(key := key or object())
            self._bytes += write.size - (earlier.size if earlier else 0)
            self._waiting[key], self._queued = write, self._queued + 1
            while self._bytes > MOST_BYTES:
                lost.append(self._waiting.pop(next(iter(self._waiting))))
                self._bytes -= lost[-1].size
            self._changed.notify_all()
        self._name_lost(lost)

    def save(self, event: Event) -> None:
        name = f"event {event.id} ({event.label} at {event.sky})"
        self.write(saving(event), key=event.id, name=name)

    def read(self, reading: Callable[[Database], T]) -> T | None:
        repairs = self._repairs
        try:
            return reading(self._reader)
        except (sqlite3.Error, SkyfuseError) as error:
            if is_damage(error):
                self._damaged.add(repairs)
            return None

    def prune(self) -> None:
        with self._changed:
            self._prune = True
            self._changed.notify_all()

    def wait(self, timeout_s: float) -> bool:
        """Until all that was written so far is on the disk, or is known to fail. Whether it is."""
        with self._changed:
            queued = self._queued
            self._changed.wait_for(lambda: self._saved >= queued or self.fault, timeout_s)
            return self._saved >= queued

    def tick(self) -> None:
        """Notices what the writing thread cannot, since it is waiting."""
        if self._checked and time.monotonic() - self._round_began > HUNG_S:
            self._report(f"its disk has not answered for {HUNG_S:g} s")

    def run(self) -> None:
        """Until `close`, after which it tries once more."""
        while True:
            last, self._round_began = self._closing, time.monotonic()
            self._report(self._round(last))
            if last:
                return
            with self._changed:
                self._changed.wait_for(
                    lambda: self._closing or (not self.fault and (self._waiting or self._prune)),
                    RETRY_S,
                )

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()

    def release(self) -> bool:
        """When `run` is over, or is given up on. Whether no event or alert was lost."""
        with self._changed:
            lost, self._waiting = list(self._waiting.values()), {}
        self._name_lost(lost)
        self._lock.release()
        return not self._has_lost

    def _claim(self) -> None:
        try:
            if not self._lock.is_locked:
                Path(self._lock.lock_file).parent.mkdir(parents=True, exist_ok=True)
                self._lock.acquire(timeout=2)
        except Timeout:
            folder = Path(self._lock.lock_file).parent
            raise SkyfuseError(f"another skyfuse is watching with the store {folder}") from None

    def _round(self, last: bool) -> str | None:
        """Returns why the store cannot be written."""
        try:
            self._claim()
            self._mend()
            self._note_clock(last)
            if self._prune or self.fault or time.monotonic() - self._pruned > PRUNING_S:
                self._prune, self._pruned = False, time.monotonic()
                self._flush_and_prune()
            self._flush()
        except (sqlite3.Error, OSError, SkyfuseError) as error:
            if is_damage(error):
                self._damaged.add(self._repairs)
            return f"events cannot be saved: {getattr(error, 'strerror', None) or error}"
        return None

    def _mend(self) -> None:
        if not (self._checked or self._repairs in self._damaged):
            if self.database.rows("PRAGMA quick_check(1)")[0][0] != "ok":
                self._damaged.add(self._repairs)
            self._round_began, self._checked = time.monotonic(), True
        if self._repairs in self._damaged:
            if time.monotonic() < self._repair_at:
                raise SkyfuseError("its database is damaged, and could not be replaced")
            self._checked, self._repair_at = False, time.monotonic() + PRUNING_S
            done = repair(self.folder)
            self._repairs += 1
            self._health.set(NAME, "repair", Condition("damaged", done))

    def _note_clock(self, last: bool) -> None:
        if last or time.monotonic() - self._noted > NOTING_S:
            self.retention.clock.load()
            self._noted = time.monotonic()
            self.write(self.retention.clock.noting(), key="clock")

    def _flush_and_prune(self) -> None:
        """New files must count towards the limits, and a full disk gets room for the next try."""
        try:
            self._flush()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                self.retention.prune()
            raise
        self.retention.prune()

    def _flush(self) -> None:
        with self._changed:
            batch, queued = dict(self._waiting), self._queued
        if batch:
            self.database.write(*(each for write in batch.values() for each in write.statements))
        with self._changed:
            for key, write in batch.items():
                if self._waiting.get(key) is write:
                    self._bytes -= self._waiting.pop(key).size
            self._saved = queued
            self._changed.notify_all()

    def _report(self, fault: str | None) -> None:
        with self._changed:
            self.fault = fault
            self._changed.notify_all()
        self._health.set_fault(NAME, "disk", fault)

    def _name_lost(self, writes: list[_Write]) -> None:
        for name in (each.name for each in writes if each.name):
            self._has_lost = True
            self._warn(f"Lost: {name}, since {self.fault or 'the store does not answer'}")
