"""Links the proposals of a window's key frames into chains, each of one object."""

import math
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from skyfuse.sensors.video.proposals import PROPOSAL, clear
from skyfuse.sensors.video.settings import KEY_STEP, KEYS

LONGEST_GAP = 2
"""In searched frames."""
FAINT_SEEDS = 8
FASTEST = 0.16
"""The longest first step from one key frame to the next, as a share of the picture."""


class Chain(NamedTuple):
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
    """Grows chains from the strongest unclaimed proposals, both ways in time."""

    def __init__(
        self, found: list[np.ndarray], times: list[int], path: np.ndarray, side_px: int, px: int
    ) -> None:
        """`times` count frames, `path` is the backdrop's offset, and `px` the finder's pixel."""
        self._found, self._times, self._side_px, self._px = found, times, side_px, px
        self._places, self._hits = [], []
        for each, offset in zip(found, path.tolist(), strict=True):
            self._places.append(places := each["x"] + 1j * each["y"] - complex(*offset))
            columns = places, np.maximum(each["w"], each["h"]), each["score"], each["change"]
            rows = zip(
                *(c.tolist() for c in (*columns, each["sign"])), range(len(each)), strict=True
            )
            self._hits.append(list(map(_Hit._make, rows)))

    def chains(self, most: int, steadiness: float) -> list[Chain]:
        """The best first. `steadiness` is the cost of a change in size."""
        seeds = sorted(
            (-hit.score, key, hit.row) for key, own in enumerate(self._hits) for hit in own
        )
        chains, tried = [], 0
        for _, start, row in seeds:
            seed = self._hits[start][row]
            if self._places[start][row] == math.inf:
                continue
            if tried >= (2 * most if clear(seed.score, seed.change) else FAINT_SEEDS):
                continue
            tried += 1
            chain = {start: seed}
            for direction in (1, -1):
                self._extend(chain, start, direction, steadiness)
            for key, hit in chain.items():
                self._places[key][hit.row] = np.inf
            # At a frame a second there is no course to follow, and one sighting must do.
            if len(chain) >= math.ceil(0.3 * len(self._times)):
                chains.append(self._finished(dict(sorted(chain.items()))))
        return sorted(chains, key=lambda chain: -chain.salience)

    def _finished(self, chain: dict[int, _Hit]) -> Chain:
        hits = np.array([self._found[key][hit.row].item() for key, hit in chain.items()], PROPOSAL)
        each = (math.log(hit.score) + 0.5 * math.log1p(hit.change) - 0.4 for hit in chain.values())
        coverage = len(chain) / len(self._times)
        return Chain(np.array(list(chain)), hits, coverage, fmean(each) * coverage * KEYS)

    def _extend(self, chain: dict[int, _Hit], last: int, direction: int, steadiness: float) -> None:
        times, key = self._times, last + direction
        while 0 <= key < len(times) and abs(key - last) <= LONGEST_GAP + 1:
            known, steps = chain[last], times[key] - times[last]
            expected, reach = known.place, 5 * self._px + known.size / 2
            if len(chain) > 1:
                other = min((n for n in chain if n != last), key=lambda n: abs(n - last))
                flown = (known.place - chain[other].place) * steps / (times[last] - times[other])
                expected, reach = expected + flown, reach + 0.7 * abs(flown)
            # What stands out this clearly can be recognised after a jerk of the camera too.
            if known.change > 2 and (len(chain) == 1 or known.score > 8):
                pause = abs(times[key] - times[key - direction]) / KEY_STEP
                reach = max(reach, FASTEST * self._side_px * pause**0.5 / min(len(chain), 2))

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
                if len(chain) == 1 and len(near) > 2 and cost < lowest:
                    cost += self._unconfirmed(known, hit, last, key, direction)
                if cost < lowest:
                    best, lowest = hit, cost
            if best:
                chain[key], last = best, key
            key += direction

    def _unconfirmed(self, known: _Hit, hit: _Hit, last: int, key: int, direction: int) -> float:
        """In a flock the nearest is often a neighbour. The right one's course leads to a third."""
        after, times = key + direction, self._times
        if not 0 <= after < len(times) or not self._hits[after]:
            return 0
        step = (hit.place - known.place) * (times[after] - times[key]) / (times[key] - times[last])
        miss = np.abs(self._places[after] - hit.place - step).min()
        return 0.5 * min(miss / (5 * self._px + hit.size / 2 + 0.2 * abs(step)), 1)
