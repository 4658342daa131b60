"""Groups samples into events: what one or more sensors took in at one time.

No public recordings are synchronised, so events with several sensors are composed from
recordings of one fold, unless the user has declared real ones.
"""

from collections.abc import Collection, Iterator
from itertools import cycle

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import (
    DECLARED,
    FUSED,
    QUIET_SKY,
    QUIET_SOUND,
    SINGLE,
    Member,
)
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.store import EMPTY
from skyfuse.pipeline.params import FuseSettings
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE

Event = tuple[str, str, list[Member]]


def compose(
    samples: pd.DataFrame,
    with_empty_view: Collection[int],
    settings: FuseSettings,
) -> pd.DataFrame:
    """A row for each member of each event."""
    sampled = samples.set_index("recording")
    manifest = sampled[~sampled.index.duplicated()].sort_index()
    events: list[Event] = [
        (SINGLE, row.label, [Member(row.sensor, row.Index)]) for row in sampled.itertuples()
    ]
    for _, rows in manifest[manifest.event != ""].groupby("event"):
        events.append((DECLARED, rows.label.iloc[0], list(map(Member, rows.sensor, rows.index))))
    for fold, rows in without_outside(manifest).groupby("fold"):
        # Seeded by the fold alone: the list that is scored stays fixed whatever else changes.
        deck = _Deck(rows, with_empty_view, np.random.default_rng(fold))
        events += _for_scoring(deck, settings.for_scoring)
    return pd.DataFrame(
        {"event": number, "kind": kind, "label": label} | member._asdict()
        for number, (kind, label, members) in enumerate(events)
        for member in members
    )


class _Deck:
    """Deals recordings of one group, each as often as the others."""

    def __init__(
        self, rows: pd.DataFrame, with_empty_view: Collection[int], rng: np.random.Generator
    ) -> None:
        self.flying = sorted(set(rows.label) - {BACKGROUND})
        piles: dict[tuple[str, str], list[Member]] = {}
        for row in rows.itertuples():
            piles.setdefault((row.sensor, row.label), []).append(Member(row.sensor, row.Index))
            if row.Index in with_empty_view:
                empty = Member(row.sensor, row.Index, EMPTY)
                piles.setdefault((row.sensor, BACKGROUND), []).append(empty)
        self._piles = {
            key: cycle([pile[i] for i in rng.permutation(len(pile))]) for key, pile in piles.items()
        }

    def has(self, sensor: str, label: str) -> bool:
        return (sensor, label) in self._piles

    def deal(self, sensor: str, label: str) -> Member:
        return next(self._piles[sensor, label])


def _for_scoring(deck: _Deck, count: int) -> Iterator[Event]:
    recipes = []
    for label in deck.flying:
        heard = label if deck.has("audio", label) else BACKGROUND
        recipes.append((FUSED, label, [*((camera, label) for camera in CAMERAS), ("audio", heard)]))
    for camera in CAMERAS:
        recipes.append((QUIET_SOUND, DRONE, [(camera, DRONE), ("audio", BACKGROUND)]))
        recipes.append((QUIET_SKY, DRONE, [("audio", DRONE), (camera, BACKGROUND)]))
    for kind, label, piles in recipes:
        if all(deck.has(*pile) for pile in piles):
            for _ in range(count):
                yield kind, label, [deck.deal(*pile) for pile in piles]
