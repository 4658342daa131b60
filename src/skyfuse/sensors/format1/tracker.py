"""Links the finder's proposals into tracks within one window."""

import math

import numpy as np

from skyfuse.sensors.format1.finder import Proposal

Chain = dict[int, Proposal]
"""A track's proposals, by the index of their frame."""

FEWEST_HITS = 3
LONGEST_GAP = 2
SEEDS = 12
FASTEST = 0.16
"""The longest first step from one searched frame to the next, as a share of the picture."""


def link(proposals: list[list[Proposal]], path: np.ndarray, side_px: int) -> list[Chain]:
    """Grow tracks from the strongest unclaimed proposals, both ways in time. Best track first."""
    free = [list(frame) for frame in proposals]
    seeds = sorted(((p, index) for index, frame in enumerate(free) for p in frame), reverse=True)
    offsets = [complex(*offset) for offset in path.tolist()]
    chains = []
    tried = 0
    for seed, start in seeds:
        if seed not in free[start]:
            continue
        chain = {start: seed}
        for direction in (1, -1):
            _extend(chain, start, direction, free, offsets, FASTEST * side_px)
        for index, proposal in chain.items():
            free[index].remove(proposal)
        if len(chain) >= FEWEST_HITS:
            chains.append(dict(sorted(chain.items())))
        tried += 1
        if tried == SEEDS:
            break
    return sorted(chains, key=salience, reverse=True)


def salience(chain: Chain) -> float:
    """How much a track looks like a flying object: it stands out, lasts, and changes."""
    return sum(math.log(p.score) + 0.5 * math.log1p(p.change) - 0.4 for p in chain.values())


def _extend(
    chain: Chain,
    last: int,
    direction: int,
    free: list[list[Proposal]],
    offsets: list[complex],
    fastest_px: float,
) -> None:
    def place(proposal: Proposal, index: int) -> complex:
        return complex(proposal.x, proposal.y) - offsets[index]

    index = last + direction
    while 0 <= index < len(free) and abs(index - last) <= LONGEST_GAP + 1:
        known = chain[last]
        steps = index - last
        expected = place(known, last)
        reach = 5 + 3 * 2.0**known.level
        if len(chain) > 1:
            other = min((i for i in chain if i != last), key=lambda i: abs(i - last))
            velocity = (expected - place(chain[other], other)) / (last - other)
            expected += velocity * steps
            reach += 0.7 * abs(velocity * steps)
        # What stands out this clearly can be recognised after a jerk of the camera too.
        if known.change > 2 and (len(chain) == 1 or known.score > 8):
            reach = max(reach, fastest_px / (1 if len(chain) == 1 else 2))

        best, lowest = None, 1.3
        for proposal in free[index]:
            distance = abs(place(proposal, index) - expected) / reach
            if distance < 1:
                cost = (
                    distance
                    + 0.6 * abs(math.log(proposal.score / known.score))
                    + 0.1 * abs(proposal.level - known.level)
                    + 0.2 * (proposal.sign != known.sign)
                )
                if cost < lowest:
                    best, lowest = proposal, cost
        if best is not None:
            chain[index], last = best, index
        index += direction
