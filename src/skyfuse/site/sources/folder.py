"""Finds each file that a recorder has finished, and has it judged once, the latest first."""

import math
import re
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skyfuse.output.folder import without_outputs
from skyfuse.output.text import printable
from skyfuse.read import find_recordings
from skyfuse.site.health.states import Condition
from skyfuse.site.sources.ages import RECENT_S, Ages
from skyfuse.site.sources.file_queue import FileQueue, Finished
from skyfuse.site.sources.inbox import Inbox
from skyfuse.site.sources.ledger import Ledger, Version
from skyfuse.site.sources.source import Feed, in_thread
from skyfuse.site.store.store import Store
from skyfuse.vocabulary import SkyfuseError

POLL_S = 1.0
SETTLED_S, NEWEST_SETTLED_S = 2.0, 6.0
"""How long a file must stay as it is. Recorders write in bursts, so the newest is given longer."""
LATEST_S = 120.0
"""A file that ends this long before another that waits is backlog."""
BEHIND_S = 600.0
_UNFINISHED = re.compile(
    r".*(\.(part|partial|te?mp|crdownload|download|filepart|dav_|mp4_)|~)", re.I
)


class Folder:
    """The backlog is judged in a sky of its own, so a file of it can pause for a new one."""

    def __init__(self, feed: Feed, store: Store, backlog: Inbox) -> None:
        self._feed, self._path = feed, Path(feed.settings.address).absolute()
        self._store = store.folder.resolve()
        if self._path.resolve() in (self._store, self._store / "clips"):
            raise SkyfuseError(f"{feed.name} is the store itself: give another --store")
        self._ledger = ledger = Ledger(store, feed.name, self._path)
        self._ages = Ages(feed.settings.time_zone, ledger.latest_written())
        self._changed = changed = threading.Condition()
        self._latest = FileQueue(feed, ledger, changed, self._latest_goes_on)
        self._backlog = FileQueue(
            replace(feed, inbox=backlog), ledger, changed, self._backlog_goes_on, self._latest
        )
        self._waiting: dict[Path, tuple[Version, float]] = {}
        """Each file that is not yet judged, and since when it has been as it is."""
        self._coming: set[Path] = set()
        """Those of them that are not known to be backlog."""
        self._batch_ended = 0.0
        """The latest end among a batch that is queued in parts."""
        self._named: set[Path] = set()
        self._old_came: dict[str, float] = {}
        self._started = self._active = math.inf
        """When it was first scanned, and when the recorder last wrote."""

    def run(self) -> bool:
        queues = [in_thread(each.run) for each in (self._latest, self._backlog)]
        while all(each.is_alive() for each in queues):
            began = time.monotonic()
            self._scan()
            due = time.monotonic() + max(POLL_S, 10 * (time.monotonic() - began))
            self._queue_finished(began, due)
            time.sleep(max(due - time.monotonic(), 0))
        raise SkyfuseError(f"the files of {self._feed.name} are no longer judged")

    def _scan(self) -> None:
        feed, now, scanned, present = self._feed, time.monotonic(), time.time(), {}
        # Merely closing the store's SQLite file would drop this process's locks on it.
        found, skipped = find_recordings(self._path, self._store, stills=False)
        for path in found:
            with suppress(OSError):
                if not _UNFINISHED.fullmatch(path.name):
                    present[path] = Version.of(path)
        closed = [each for each in skipped if each.concern == "closed"]
        self._ages.follow(present, scanned)
        if self._started == math.inf:
            self._started = now
            self._active = now - max(scanned - (self._ages.latest_arrival() or scanned), 0)
        with self._changed:
            if not closed:
                self._ledger.follow(present)
            new = [path for path in present if not self._ledger.is_done(path, present[path])]
        waiting = {}
        for path in without_outputs(new):
            version, since = self._waiting.get(path, (present[path], now))
            if version != present[path]:
                self._active = since = now
            waiting[path] = present[path], since
        self._waiting = waiting

        doubtful = {each.path: each.reason for each in skipped if each.concern}
        for path in doubtful.keys() - self._named:
            if not _UNFINISHED.fullmatch(path.name):
                feed.warn(f"Skipped {printable(str(path))}: {doubtful[path]}")
        self._named = set(doubtful)
        condition = Condition("ok")
        if any(each.path == self._path for each in closed):
            condition = Condition("down", f"its folder {doubtful[self._path]}")
        elif now - self._active > feed.settings.silent_s:
            condition = Condition("down", f"no new file has come for {feed.settings.silent_s:g} s")
        elif self._is_behind():
            condition = Condition("behind", f"a new file has waited {BEHIND_S:g} s to be judged")
        feed.health.set(feed.name, "link", condition)

    def _is_behind(self) -> bool:
        with self._changed:
            files = [*self._latest.files.values(), *self._backlog.files.values()]
        due = time.monotonic() - BEHIND_S
        return any(each.since < due and not each.age.why_old for each in files)

    def _queue_finished(self, scanned: float, due: float) -> None:
        """Dating a file means opening it, so in a large batch those that look latest go first."""
        waiting, queues = self._waiting, (self._latest, self._backlog)
        with self._changed:
            for queue in queues:
                queue.files = {
                    path: file
                    for path, file in queue.files.items()
                    if path in waiting and waiting[path][0] == file.version
                }
            taken = {path for queue in queues for path in queue.files}
            taken |= {queue.current.path for queue in queues if queue.current}
        newest = max(waiting, key=lambda path: (waiting[path][0].changed_ns, path), default=None)
        batch: list[Finished] = []
        handed = time.monotonic()
        for path in sorted(waiting.keys() - taken, key=self._ages.roughly, reverse=True):
            version, since = waiting[path]
            if scanned - since >= (NEWEST_SETTLED_S if path == newest else SETTLED_S):
                with suppress(OSError):
                    batch.append(
                        Finished(path, version, self._ages.of(path), path == newest, since)
                    )
            if batch and time.monotonic() > min(due, handed + POLL_S):
                self._queue(batch, is_last=False)
                batch, handed = [], time.monotonic()
                if handed > due:
                    return
        self._queue(batch, is_last=True)

    def _queue(self, batch: list[Finished], is_last: bool) -> None:
        for file in batch:
            if file.age.why_old:
                self._tell_of_old(file)
            elif file.since > self._started:
                self._active = time.monotonic()
        with self._changed:
            files = [*self._latest.files.values(), *batch]
            fresh = [each.age.ended for each in files if not each.age.why_old]
            ended = max([*fresh, self._batch_ended])
            since, self._latest.files = ended - LATEST_S, {}
            self._batch_ended, self._backlog.is_filling = 0 if is_last else ended, not is_last
            for file in files:
                is_backlog = file.age.why_old or file.age.ended < since
                (self._backlog if is_backlog else self._latest).files[file.path] = file
            self._coming = self._waiting.keys() - self._backlog.files.keys()
            self._changed.notify_all()

    def _tell_of_old(self, file: Finished) -> None:
        """Once for each spell of them."""
        why, now = file.age.why_old, time.monotonic()
        if now - self._old_came.get(why, -math.inf) > RECENT_S:
            self._feed.warn(
                f"{self._feed.name} has files that were {why}, such as "
                f"{printable(str(file.path.relative_to(self._path)))}. "
                "Their events are stored, and send no alert"
            )
        self._old_came[why] = now

    def _latest_goes_on(self, path: Path) -> bool:
        paused = self._backlog.current
        return any(each != path and not (paused and each == paused.path) for each in self._coming)

    def _backlog_goes_on(self, path: Path) -> bool:
        """The last file of a batch settles later than the others. The recorder's own never does."""
        queue = self._backlog
        if queue.files or ((current := queue.current) and current.path != path):
            return True
        is_early = queue.current or time.monotonic() - queue.worked < 2 * NEWEST_SETTLED_S
        return bool(is_early) and any(each != path for each in self._coming)
