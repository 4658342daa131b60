"""Judges a folder's finished files one after another, in the order in which they were recorded."""

import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from skyfuse.output.text import printable
from skyfuse.site.health.checks import Checks
from skyfuse.site.sources.ages import Age
from skyfuse.site.sources.file_times import series_of, start_of
from skyfuse.site.sources.files import judge_file, open_file
from skyfuse.site.sources.inbox import Take
from skyfuse.site.sources.ledger import Ledger, Version
from skyfuse.site.sources.source import Feed

BROKEN_S = 120.0
"""An unfinished file may be unreadable for this long, since an MP4 gets its index last."""
_MOST_TRACKS = 64


class Finished(NamedTuple):
    path: Path
    version: Version
    age: Age
    is_newest: bool
    since: float
    """Since when it has been as it is, on the monotonic clock."""


class FileQueue:
    def __init__(
        self,
        feed: Feed,
        ledger: Ledger,
        changed: threading.Condition,
        goes_on: Callable[[Path], bool],
        ahead: "FileQueue | None" = None,
    ) -> None:
        """`changed` guards the ledger and every queue's `files` and `current`.

        A queue with another `ahead` of it pauses while that one works. It judges the past, so it
        says nothing of the source's health.
        """
        self.files: dict[Path, Finished] = {}
        self.current: Finished | None = None
        self.is_filling = False
        """Whether earlier files are still to be added, so that it must not start."""
        self.worked = time.monotonic()
        """When it last finished a file."""
        self._feed, self._ledger, self._changed = feed, ledger, changed
        self._goes_on, self._ahead = goes_on, ahead
        self._checks = lru_cache(_MOST_TRACKS)(self._new_checks)

    def run(self) -> None:
        while True:
            self._give_way()
            with self._changed:
                self._changed.wait_for(lambda: self.files and not self.is_filling)
                self.current = file = self.files.pop(min(self.files.values(), key=_turn).path)
                is_done = self._ledger.is_done(file.path, file.version)
            if not is_done:
                self._judge(file)
            with self._changed:
                self.current, self.worked = None, time.monotonic()
                self._changed.notify_all()

    def _give_way(self) -> None:
        if ahead := self._ahead:
            with self._changed:
                self._changed.wait_for(lambda: not (ahead.files or ahead.current))

    def _judge(self, file: Finished) -> None:
        feed, path, start, fault = self._feed, file.path, None, None
        try:
            sources = open_file(feed, path)
            take = Take(feed.name, time.monotonic(), file=path, old=bool(file.age.why_old))
            take.goes_on = lambda: self._goes_on(path)
            with self._changed:
                start = self._ledger.begun_at(path)
            take.repeated = start is not None
            if start is None:
                start = start_of(path, sources[0].duration_s or 0, feed.settings.time_zone)
            take.recorded = start
            with self._changed:
                self._ledger.note(path, file.version, start, done=False)
            checks_of = None if self._ahead else partial(self._checks, series_of(path))
            judge_file(feed, take, sources, checks_of, self._give_way)
        # No file may stop the watch, or it would do so at every start.
        except Exception as error:
            unfinished = file.is_newest or "cut off" in str(error)
            # One that is gone may have been renamed, and is then judged under its new name.
            young = time.monotonic() - file.since < BROKEN_S
            if (unfinished and young and start is None) or not path.exists():
                return
            feed.warn(fault := f"{printable(path.name)}: {error}")
        if not self._ahead:
            feed.health.set_fault(feed.name, "file", fault)
        with self._changed:
            self._ledger.note(path, file.version, start or file.version.changed_ns / 1e9, done=True)

    def _new_checks(self, series: str, track: int) -> Checks:
        """Each file renews a fault, so that of a camera that has been taken away lapses."""
        return self._feed.checks((series, track), self._feed.settings.silent_s)


def _turn(file: Finished) -> tuple[bool, float, Path]:
    return bool(file.age.why_old), file.age.ended, file.path
