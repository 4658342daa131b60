"""Chooses the rows that a model carries, so that teaching it does not undo what it knows."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from skyfuse.engine.traits import Lens, traits_of
from skyfuse.pipeline.corpus.store import EMPTY, WHOLE
from skyfuse.pipeline.encoders.common.examples import Material
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.vocabulary import Kind

KEPT = {"track": 2000, "sound": 1500, "radar": 500}
OFFERED = {"track": (5000, 2000), "sound": (1200, 1200), "radar": (0, 700)}
"""Real rows and simulated ones. The real radar traces have no licence."""
NO_EXAMPLES: tuple[np.ndarray, ...] = (np.zeros(0),) * 4


def replay_examples(
    kind: Kind, material: Material, tokens_of: Callable[[Rows], np.ndarray]
) -> tuple[np.ndarray, ...]:
    """A lens, and their points and log odds.

    Each class comes evenly, and of background twice as much, most of all what nearly passed.
    """
    rng = np.random.default_rng(0)
    if len(rows := _offered(kind, material, rng)) < 2:
        return NO_EXAMPLES
    tokens = tokens_of(rows)
    shares = softmax(np.pad(tokens[:, WIDTH:], [(0, 0), (1, 0)]).astype(float), axis=1)
    said = shares.argmax(axis=1)  # Background comes first.
    odds = np.where(said == 0, 1.02 - shares[:, 0], 1)
    odds *= (1 + (said == 0)) / np.bincount(said, odds)[said]
    kept = _drawn(np.arange(len(rows)), odds, KEPT[kind], rng)
    lens = Lens.fitted(traits := traits_of(rows[kept], tokens[kept]))
    return *lens, lens.points(traits).astype(np.float16), tokens[kept, WIDTH:]


def _offered(kind: Kind, material: Material, rng: np.random.Generator) -> Rows:
    real, rows, simulated, allowed = material
    assert real
    rows, record = rows[rows.view.isin((WHOLE, EMPTY))], INPUTS[kind]
    # A street has hundreds of rows, and not as much more to keep.
    odds = rows.groupby("recording").view.transform("size").to_numpy() ** -0.5
    recorded = _drawn(rows.index.to_numpy(int), odds, OFFERED[kind][0], rng)
    made = _drawn(allowed.index.to_numpy(int), np.ones(len(allowed)), OFFERED[kind][1], rng)
    return record.joined([real.take(kind, record, recorded), simulated.take(kind, record, made)])


def _drawn(
    numbers: np.ndarray, odds: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """In their order, so that a recording's rows stay together."""
    if len(numbers) <= most:
        return numbers
    return np.sort(rng.choice(numbers, most, replace=False, p=odds / odds.sum()))
