"""The tracker: it gives each object a number for as long as it is in view.

Each second it gets the tracklets of the last two. One continues the track that was in the same
places during the second that they share, or else a lost track that was heading for it. An object
may have several tracklets at once, such as a hot motor and the whole, and they share its number.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skyfuse.sensors.video.settings import KEY_S, KEYS

COASTS_S = 2.7
"""How long a lost track is sought along its course."""
REMEMBERED_S, MOST_TRACKS = 60.0, 256
"""After that, only what stands still in the same place continues it."""
STILL_PX_S = 2.0
MOST_UNLIKE = 5
"""The ratio of sizes up to which tracklets that ride together are one object."""
TRAIL_S = 5.0


class Paths(NamedTuple):
    times_s: np.ndarray
    centres: np.ndarray
    """[tracklets, keys], as complex numbers; NaN where one was not seen."""
    sizes_px: np.ndarray


@dataclass(eq=False)
class Track:
    number: int
    first_s: float
    times_s: np.ndarray = field(default_factory=lambda: np.zeros(0))
    centres: np.ndarray = field(default_factory=lambda: np.zeros(0, complex))
    """Those of its last few seconds, as complex numbers."""
    size_px: float = 0.0
    origins: np.ndarray | None = None
    farthest: np.ndarray | float = 0.0
    """Where it was first seen, and how far it has been from there in its own lengths: in the
    picture, and against the backdrop. A mark on the lens is fixed in one, scenery in the other."""

    def follow(self, paths: Paths, row: int, offsets: np.ndarray) -> None:
        seen = np.isfinite(paths.centres[row])
        times_s, centres = paths.times_s[seen], paths.centres[row, seen]
        self.go_on(times_s, centres, paths.sizes_px[row])
        places = np.array([centres, centres - offsets[seen]])
        self.origins = places[:, :1] if self.origins is None else self.origins
        # Half of a tracklet must be away, so that one stray detection moves nothing.
        away_px = np.sort(np.abs(places - self.origins))[:, seen.sum() // 2]
        self.farthest = np.maximum(self.farthest, away_px / self.size_px)

    def go_on(self, times_s: np.ndarray, centres: np.ndarray, size_px: float) -> None:
        kept = (self.times_s < times_s[0] - KEY_S / 2) & (self.times_s > times_s[-1] - TRAIL_S)
        self.times_s = np.append(self.times_s[kept], times_s)
        self.centres, self.size_px = np.append(self.centres[kept], centres), size_px

    def at(self, times_s: np.ndarray) -> np.ndarray:
        return np.interp(times_s.round(3), self.times_s.round(3), self.centres, np.nan, np.nan)

    def since(self, time_s: float) -> tuple[np.ndarray, np.ndarray, float]:
        later = self.times_s > time_s - KEY_S / 2
        return self.times_s[later], self.centres[later], self.size_px

    @property
    def travel(self) -> float:
        return float(np.min(self.farthest))


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._count = 0

    def add(self, first_s: float, boxes: np.ndarray, offsets: np.ndarray) -> list[Track]:
        """The track of each of a window's tracklets, from their boxes [tracklets, keys, 4].

        The best come first. `offsets` [keys] are the backdrop's, as complex numbers. Where two
        tracklets have changed objects, their earlier boxes are changed back.
        """
        seen, centres = np.isfinite(boxes[..., 0]), (boxes[..., :2] + boxes[..., 2:] / 2) @ (1, 1j)
        sizes = np.nan_to_num(boxes[..., 2:]).max(axis=2).sum(axis=1) / seen.sum(axis=1)
        paths = Paths(first_s + np.arange(KEYS) * KEY_S, centres, sizes)
        tracks = [each for each in self._tracks if first_s - each.times_s[-1] <= REMEMBERED_S]
        best, found = _objects(paths), dict[int, Track]()
        # Lost tracks come second, and among them those that broke off within this window.
        for lost in (False, True):
            if not (tracks and len(rows := np.flatnonzero(~np.isin(best, list(found))))):
                break
            costs = _costs(tracks, Paths(paths.times_s, centres[rows], sizes[rows]))
            pairs, taken = np.argwhere((costs >= lost) & (costs < 1 + lost)), set()
            for old, new in pairs[np.argsort(costs[tuple(pairs.T)], kind="stable")].tolist():
                if old not in taken and (row := best[rows[new]]) not in found:
                    found[row] = tracks[old]
                    tracks[old].follow(paths, row, offsets)
                    taken.add(old)
        for row in sorted({*best.tolist()} - found.keys()):
            tracks.append(found.setdefault(row, Track(self._count, paths.times_s[seen[row]][0])))
            tracks[-1].follow(paths, row, offsets)
            self._count += 1
        _untangle(found, boxes, paths.times_s[-1])
        self._tracks = sorted(tracks, key=lambda each: -each.times_s[-1])[:MOST_TRACKS]
        return [found[row] for row in best.tolist()]


def _objects(paths: Paths) -> np.ndarray:
    """For each tracklet, the best one of its object."""
    sizes, best = paths.sizes_px, np.arange(len(paths.sizes_px))
    larger, smaller = np.maximum.outer(sizes, sizes), np.minimum.outer(sizes, sizes)
    apart = np.abs(paths.centres[:, None] - paths.centres)
    near = (apart < 2 + larger[..., None] / 2).sum(axis=2)
    together = (near > 0.6 * np.isfinite(apart).sum(axis=2)) & (near > 1)
    together &= larger <= MOST_UNLIKE * smaller
    for row, other in np.argwhere(np.tril(together, -1)).tolist():
        # Two birds within one outline are not one bird.
        if best[row] == row and together[row, best == best[other]].all():
            best[row] = best[other]
    return best


def _untangle(found: dict[int, Track], boxes: np.ndarray, now_s: float) -> None:
    """Two that meet may part under each other's numbers. More likely, both flew straight on."""
    rows, times_s = list(found), np.arange(now_s - TRAIL_S, now_s + KEY_S / 2, KEY_S)
    trails = np.array([each.at(times_s) for each in found.values()])
    sizes = [each.size_px for each in found.values()]
    near = np.abs(trails[:, None] - trails) < 4 + np.maximum.outer(sizes, sizes)[..., None]
    free = np.ones(len(rows), bool)
    for pair in np.argwhere(np.triu(near.any(axis=2), 1)):
        met, steps = np.flatnonzero(near[tuple(pair)]), np.diff(trails[pair])
        before, after = steps[:, : met[0]][:, -KEYS:], steps[:, met[-1] :]
        if free[pair].all() and all(np.isfinite(s).sum(axis=1).min() > 1 for s in (before, after)):
            old, new = np.nanmean(before, axis=1), np.nanmean(after, axis=1)
            if np.abs(old - new[::-1]).sum() < np.abs(old - new).sum() / 2:
                one, other = (rows[n] for n in pair)
                ends = [found[row].since(times_s[met[-1]]) for row in (one, other)]
                found[one], found[other], free[pair] = found[other], found[one], False
                head = slice(max(met[-1] + KEYS - len(times_s), 0))
                boxes[[one, other], head] = boxes[[other, one], head]
                for row, end in zip((one, other), ends, strict=True):
                    found[row].go_on(*end)


def _costs(tracks: list[Track], paths: Paths) -> np.ndarray:
    """[tracks, tracklets]: the distance over what is plausible, and infinite beyond that.

    It is under 1 for those that share a moment, and from 1 to 2 for a track that was lost.
    """
    times_s, centres, sizes = paths
    old_sizes = np.array([each.size_px for each in tracks])[:, None]
    larger, unlike = np.maximum(old_sizes, sizes), np.abs(np.log(old_sizes / sizes))
    apart = np.abs(np.array([each.at(times_s) for each in tracks])[:, None] - centres)
    shared = np.isfinite(apart).sum(axis=2)
    # The nearer half counts, since a tracklet's end may have strayed to a neighbour.
    middle = np.take_along_axis(np.sort(apart), (shared[..., None] - 1).clip(0) // 2, 2)[..., 0]
    overlapping = middle / (4 + larger / 2) + 0.3 * unlike

    ends = [_course(each.times_s[-3:], each.centres[-3:], -1) for each in tracks]
    end_s, end, old_velocity = np.array(ends).T[..., None]
    starts = [
        _course(times_s[own][:3], each[own][:3], 0)
        for each, own in zip(centres, np.isfinite(centres), strict=True)
    ]
    start_s, start, velocity = np.array(starts).T
    gap_s, fastest = (start_s - end_s).real, np.maximum(abs(old_velocity), abs(velocity))
    flown = (old_velocity + velocity) / 2 * gap_s
    # A drone can reverse while it is lost, and a hand-held camera can swing.
    reach = 8 + larger + 1.5 * fastest * (abs(gap_s) + KEY_S) + 6 * abs(gap_s)
    coasted = abs(start - end - flown) / reach + 0.35 * unlike
    unmoved = abs(start - end) / (2 + larger / 4) + 0.3 * unlike + (abs(velocity) > STILL_PX_S)
    lost = np.where(gap_s <= COASTS_S, coasted, unmoved) + (gap_s < 0)
    costs = np.where(shared > 0, overlapping, lost)
    return np.where(costs < 1, costs + (shared == 0), np.inf)


def _course(times_s: np.ndarray, centres: np.ndarray, at: int) -> tuple[complex, ...]:
    """The time and centre at one end, and the velocity."""
    return times_s[at], centres[at], (centres[-1] - centres[0]) / max(np.ptp(times_s), KEY_S)
