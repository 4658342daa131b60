"""Composes pairs of recordings from two sensors, to see what each does to the other's answer."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import Member
from skyfuse.pipeline.corpus.store import FARTHER
from skyfuse.pipeline.evaluation.answers import BESIDE, FAINT, NO_DRONE, Row
from skyfuse.pipeline.scoring.scorer import Scorer
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE

PAIRS = 200


def try_pairs(scorer: Scorer, recordings: pd.DataFrame) -> Iterator[Row]:
    """Each row says whether a drone is reported, together and by either of the two alone."""

    def has_drone(*members: Member) -> bool:
        return scorer.verdict(*members).label == DRONE

    def members(rows: pd.DataFrame) -> list[Member]:
        return list(map(Member, rows.sensor, rows.index))

    def split(every: Sequence[Member]) -> Iterator[tuple[Member, Member]]:
        seen, heard = ([m for m in every if m.sensor in own] for own in (CAMERAS, ["audio"]))
        return product(seen, heard)

    recordings = recordings[recordings.sensor != "radar"]
    drones = members(recordings[recordings.label == DRONE])
    others = members(recordings[~recordings.label.isin([DRONE, BACKGROUND])])
    farther = [each._replace(view=FARTHER) for each in drones if each.sensor in CAMERAS]
    kinds = {
        BESIDE: [(a, b) for a in filter(has_drone, drones) for b in others if a.sensor != b.sensor],
        FAINT: list(split([each for each in drones + farther if not has_drone(each)])),
        NO_DRONE: list(split(others + scorer.background(recordings))),
    }
    for kind, pairs in kinds.items():
        for number in np.random.default_rng(0).permutation(len(pairs))[:PAIRS]:
            alone = any(map(has_drone, pair := pairs[number]))
            yield {"kind": kind, "together": int(has_drone(*pair)), "alone": int(alone)}
