"""Judges each file that a recorder has finished, once."""

import re
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from skyfuse.output.folder import without_outputs
from skyfuse.output.text import printable
from skyfuse.read import find_recordings
from skyfuse.site.health import Condition
from skyfuse.site.inbox import Take
from skyfuse.site.sources.file_times import start_of
from skyfuse.site.sources.files import judge_file, open_file
from skyfuse.site.sources.ledger import Ledger, Version
from skyfuse.site.sources.source import Feed
from skyfuse.site.store.store import Store
from skyfuse.site.vitals import Vitals
from skyfuse.vocabulary import SkyfuseError

POLL_S = 1.0
SETTLED_S, NEWEST_SETTLED_S = 2.0, 6.0
"""How long a file must stay as it is. Recorders write in bursts, so the newest is given longer."""
BROKEN_S = 120.0
"""An unfinished file may be unreadable for this long, since an MP4 gets its index last."""
_UNFINISHED = re.compile(r".*(\.(part|partial|te?mp|crdownload|download|filepart)|~)", re.I)


class Folder:
    def __init__(self, feed: Feed, store: Store) -> None:
        self._feed, self._path = feed, Path(feed.settings.address).absolute()
        self._store = store.folder.resolve()
        if self._path.resolve() in (self._store, self._store / "clips"):
            raise SkyfuseError(f"{feed.name} is the store itself: give another --store")
        self._ledger = Ledger(store, feed.name, self._path)
        self._waiting: dict[Path, tuple[Version, float]] = {}
        """Each file that is not yet judged, and since when it has been as it is."""
        self._vitals: dict[int, Vitals] = defaultdict(Vitals)
        self._named: set[Path] = set()
        self._active = time.monotonic()

    def run(self) -> bool:
        while True:
            began = time.monotonic()
            self._scan()
            pause_s = max(POLL_S, 10 * (time.monotonic() - began))
            paths = sorted(
                self._waiting, key=lambda path: (self._waiting[path][0].changed_ns, path)
            )
            for path in paths:
                # As of the scan, since judging the earlier ones takes time.
                still_s, is_newest = began - self._waiting[path][1], path == paths[-1]
                if still_s >= (NEWEST_SETTLED_S if is_newest else SETTLED_S):
                    self._judge(path, is_newest, still_s)
            time.sleep(pause_s)

    def _scan(self) -> None:
        feed, now, present = self._feed, time.monotonic(), {}
        # Merely closing the store's SQLite file would drop this process's locks on it.
        found, skipped = find_recordings(self._path, self._store)
        for path in found:
            with suppress(OSError):
                if not _UNFINISHED.fullmatch(path.name):
                    present[path] = Version.of(path)
        closed = [each for each in skipped if each.concern == "closed"]
        if not closed:
            self._ledger.follow(present)
        new = [path for path in present if not self._ledger.is_done(path, present[path])]
        waiting = {}
        for path in without_outputs(new):
            version, since = self._waiting.get(path, (None, now))
            waiting[path] = present[path], since if version == present[path] else now
        self._waiting = waiting
        self._active = max([self._active, *(since for _, since in self._waiting.values())])

        doubtful = {each.path: each.reason for each in skipped if each.concern}
        for path in doubtful.keys() - self._named:
            if not _UNFINISHED.fullmatch(path.name):
                feed.warn(f"Skipped {printable(str(path))}: {doubtful[path]}")
        self._named = set(doubtful)
        condition = Condition("ok")
        if any(each.path == self._path for each in closed):
            condition = Condition("down", f"its folder {doubtful[self._path]}")
        elif now - self._active > feed.settings.silent_s:
            condition = Condition("down", f"no file has come for {feed.settings.silent_s:g} s")
        feed.health.set(feed.name, "link", condition)

    def _judge(self, path: Path, is_newest: bool, still_s: float) -> None:
        feed, version, start = self._feed, self._waiting[path][0], None
        try:
            sources = open_file(feed, path)
            take = Take(feed.name, time.monotonic(), file=path)
            take.goes_on = lambda: any(each != path for each in list(self._waiting))
            start = self._ledger.begun_at(path)
            take.repeated = start is not None
            if start is None:
                start = start_of(path, sources[0].duration_s or 0, feed.settings.time_zone)
            take.recorded = start
            self._ledger.note(path, version, start, done=False)
            judge_file(feed, take, sources, self._vitals)
            feed.health.set(feed.name, "file", None)
        # No file may stop the watch, or it would do so at every start.
        except Exception as error:
            unfinished = is_newest or "cut off" in str(error)
            if unfinished and still_s < BROKEN_S and start is None:
                return
            if path.exists():
                feed.warn(fault := f"{printable(path.name)}: {error}")
                feed.health.set(feed.name, "file", Condition("down", fault))
        self._ledger.note(path, version, start or version.changed_ns / 1e9, done=True)
        del self._waiting[path]
