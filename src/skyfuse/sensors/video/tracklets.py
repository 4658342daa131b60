"""Links the detections of a window's key frames into tracklets, each of one object."""

import math
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from skyfuse.sensors.video.detections import DETECTION, clear
from skyfuse.sensors.video.keys import Key
from skyfuse.sensors.video.settings import KEY_STEP, KEYS

LONGEST_GAP = 2
"""In searched frames."""
FAINT_SEEDS = 8
FASTEST = 0.16
"""The longest first step from one key frame to the next, as a share of the picture."""


class Tracklet(NamedTuple):
    keys: np.ndarray
    """Which of the searched frames it was found in."""
    hits: np.ndarray
    coverage: float
    salience: float
    """How much it looks like a flying object: it stands out, lasts, and changes."""

    def usual(self, name: str) -> float:
        return median(self.hits[name].tolist())


class _Hit(NamedTuple):
    place: complex
    """Against the backdrop."""
    size: float
    score: float
    change: float
    sign: float
    row: int


class Linker:
    """Grows tracklets from the strongest unclaimed detections, both ways in time."""

    def __init__(self, found: list[np.ndarray], keys: list[Key]) -> None:
        self._found, self._times = found, [key.index for key in keys]
        self._side_px, self._px = max(keys[0].pyramid[0].shape), keys[0].scale
        self._places, self._hits = [], []
        for each, offset in zip(found, (key.offset for key in keys), strict=True):
            self._places.append(places := each["x"] + 1j * each["y"] - complex(*offset))
            columns = places, np.maximum(each["w"], each["h"]), each["score"], each["change"]
            rows = zip(
                *(c.tolist() for c in (*columns, each["sign"])), range(len(each)), strict=True
            )
            self._hits.append(list(map(_Hit._make, rows)))

    def tracklets(self, most: int, steadiness: float) -> list[Tracklet]:
        """The best first. `steadiness` is the cost of a change in size."""
        seeds = sorted(
            (-hit.score, key, hit.row) for key, own in enumerate(self._hits) for hit in own
        )
        tracklets, tried = [], 0
        for _, start, row in seeds:
            seed = self._hits[start][row]
            if self._places[start][row] == math.inf:
                continue
            if tried >= (2 * most if clear(seed.score, seed.change) else FAINT_SEEDS):
                continue
            tried += 1
            tracklet = {start: seed}
            for direction in (1, -1):
                self._extend(tracklet, start, direction, steadiness)
            for key, hit in tracklet.items():
                self._places[key][hit.row] = np.inf
            # At a frame a second there is no course to follow, and one sighting must do.
            if len(tracklet) >= math.ceil(0.3 * len(self._times)):
                tracklets.append(self._finished(dict(sorted(tracklet.items()))))
        return sorted(tracklets, key=lambda tracklet: -tracklet.salience)

    def _finished(self, tracklet: dict[int, _Hit]) -> Tracklet:
        hits = np.array(
            [self._found[key][hit.row].item() for key, hit in tracklet.items()], DETECTION
        )
        each = (
            math.log(hit.score) + 0.5 * math.log1p(hit.change) - 0.4 for hit in tracklet.values()
        )
        coverage = len(tracklet) / len(self._times)
        return Tracklet(np.array(list(tracklet)), hits, coverage, fmean(each) * coverage * KEYS)

    def _extend(
        self, tracklet: dict[int, _Hit], last: int, direction: int, steadiness: float
    ) -> None:
        times, key = self._times, last + direction
        while 0 <= key < len(times) and abs(key - last) <= LONGEST_GAP + 1:
            known, steps = tracklet[last], times[key] - times[last]
            expected, reach = known.place, 5 * self._px + known.size / 2
            if len(tracklet) > 1:
                other = min((n for n in tracklet if n != last), key=lambda n: abs(n - last))
                flown = (known.place - tracklet[other].place) * steps / (times[last] - times[other])
                expected, reach = expected + flown, reach + 0.7 * abs(flown)
            # What stands out this clearly can be recognised after a jerk of the camera too.
            if known.change > 2 and (len(tracklet) == 1 or known.score > 8):
                pause = abs(times[key] - times[key - direction]) / KEY_STEP
                reach = max(reach, FASTEST * self._side_px * pause**0.5 / min(len(tracklet), 2))

            distances = np.abs(self._places[key] - expected)
            best, lowest = None, 1.3
            near = (distances < reach).nonzero()[0].tolist()
            for row in near:
                hit = self._hits[key][row]
                cost = (
                    distances[row] / reach
                    + 0.6 * abs(math.log(hit.score / known.score))
                    + steadiness * abs(math.log(hit.size / known.size))
                    + 0.2 * (hit.sign != known.sign)
                )
                if len(tracklet) == 1 and len(near) > 2 and cost < lowest:
                    cost += self._unconfirmed(known, hit, last, key, direction)
                if cost < lowest:
                    best, lowest = hit, cost
            if best:
                tracklet[key], last = best, key
            key += direction

    def _unconfirmed(self, known: _Hit, hit: _Hit, last: int, key: int, direction: int) -> float:
        """In a flock the nearest is often a neighbour. The right one's course leads to a third."""
        after, times = key + direction, self._times
        if not 0 <= after < len(times) or not self._hits[after]:
            return 0
        step = (hit.place - known.place) * (times[after] - times[key]) / (times[key] - times[last])
        miss = np.abs(self._places[after] - hit.place - step).min()
        return 0.5 * min(miss / (5 * self._px + hit.size / 2 + 0.2 * abs(step)), 1)
