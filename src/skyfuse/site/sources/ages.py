"""Tells a recorder's fresh files from old ones, though its clock may be wrong."""

import math
import time
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from skyfuse.read.media import Media
from skyfuse.site.sources.file_times import rough_start_of, series_of, start_of
from skyfuse.site.sources.ledger import Version
from skyfuse.site.store.events import utc_text
from skyfuse.vocabulary import RecordingError

RECENT_S = 3600.0
WRONG_CLOCK_S = 2 * 86400.0
"""A wrong time zone and a wrong day together put a clock out by no more than this."""
_SHORTEST_PACE_S = 3.0
"""Over less time, copying cannot be told from recording."""


class Age(NamedTuple):
    ended: float
    """When the recording ended, as far as can be told."""
    why_old: str = ""
    """What it has in common with other old files. Empty if it is fresh."""


@dataclass
class _Arrival:
    version: Version
    began: float
    came: float
    """When it was first and last written to here, by this machine's clock."""
    written: float
    named: float
    """The time in its path, or else when it says that it was written."""
    series: str
    dated: tuple[float, float] | None = None
    """Its end by the recorder's clock, and its length."""


class Ages:
    def __init__(self, zone: tzinfo | None, judged_until: float | None) -> None:
        """`judged_until` is when the last file of an earlier watch was written."""
        now = time.time()
        self._since = min(max(judged_until or now, now - WRONG_CLOCK_S), now - RECENT_S)
        self._zone, self._scanned, self._started = zone, -math.inf, now
        self._arrivals: dict[Path, _Arrival] = {}
        self._in_order: list[tuple[str, float, Path]] = []
        self._slow_s: dict[str, float] = {}
        """For each series, how far its clock has been shown to be behind."""

    def follow(self, present: Mapping[Path, Version], scanned: float) -> None:
        """`scanned` is when the search for these began."""
        arrivals = {}
        for path, version in present.items():
            if (known := self._arrivals.get(path)) and known.version == version:
                arrivals[path] = known
                continue
            with suppress(OSError):
                # A copy may keep a file's time, and a file server has its own clock.
                status, now = path.stat(), time.time()
                came = max(status.st_ctime, status.st_mtime if status.st_mtime <= now else 0)
                came = min(max(came, self._scanned), now)
                named = rough_start_of(path, status.st_mtime, self._zone)
                began = known.began if known else came
                arrivals[path] = _Arrival(
                    version, began, came, status.st_mtime, named, series_of(path)
                )
        self._arrivals, self._in_order, self._scanned = arrivals, [], scanned

    def latest_arrival(self) -> float | None:
        return max((each.came for each in self._arrivals.values()), default=None)

    def roughly(self, path: Path) -> float:
        """When it was recorded, without opening it."""
        own = self._arrivals.get(path)
        return min(own.named, own.came) if own else 0.0

    def of(self, path: Path) -> Age:
        """An OSError if it is gone."""
        if not (own := self._arrivals.get(path)):
            raise FileNotFoundError
        if own.came < self._since and not self._since <= own.named <= self._scanned:
            return Age(self.roughly(path), f"written before {utc_text(self._since)[:19]}Z")
        end, length_s = self._dated(path)
        if (late_s := own.came - end) <= WRONG_CLOCK_S:
            return Age(min(end, own.came))
        # Metadata has the camera's clock, which is more often wrong than the recorder's.
        has_name = own.named != own.written
        if own.came - own.named <= WRONG_CLOCK_S and (has_name or own.began >= self._started):
            return Age(min(own.named + length_s * has_name, own.came))
        if _is_pace_of(own.came - own.began, length_s) or self._keeps_step(path):
            self._slow_s[own.series] = late_s
        if late_s <= (slow_s := self._slow_s.get(own.series, 0)) + RECENT_S:
            return Age(min(end + slow_s, own.came))
        return Age(end, "dated more than two days before they came")

    def _keeps_step(self, path: Path) -> bool:
        """Whether it and the file before or after came as far apart as they were recorded."""
        self._in_order = self._in_order or sorted(
            (each.series, each.came, name) for name, each in self._arrivals.items()
        )
        own = self._arrivals[path]
        at = bisect_left(self._in_order, (own.series, own.came, path))
        around = [each for each in self._in_order[max(at - 1, 0) : at + 2] if each[0] == own.series]
        for (_, earlier, one), (_, later, other) in pairwise(around):
            if (apart_s := later - earlier) >= _SHORTEST_PACE_S:
                with suppress(OSError):
                    recorded_s = self._dated(other)[0] - self._dated(one)[0]
                    if abs(apart_s - recorded_s) <= min(max(0.1 * apart_s, 2), 300):
                        return True
        return False

    def _dated(self, path: Path) -> tuple[float, float]:
        if not (own := self._arrivals[path]).dated:
            length_s = 0.0
            with suppress(RecordingError), Media.of(path).open() as file:
                length_s = (file.duration or 0) / 1e6
            own.dated = start_of(path, length_s, self._zone) + length_s, length_s
        return own.dated


def _is_pace_of(writing_s: float, length_s: float) -> bool:
    """Whether a file took about as long to write as it plays."""
    return writing_s >= _SHORTEST_PACE_S and abs(writing_s - length_s) <= 0.2 * length_s + 2
