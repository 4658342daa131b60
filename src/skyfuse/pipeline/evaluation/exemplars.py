"""Chooses the rows that a model carries, so that teaching it does not undo what it knows."""

import numpy as np

from skyfuse.engine.lesson import Exemplars
from skyfuse.engine.odds import softmax
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.traits import Lens, traits_of
from skyfuse.pipeline.composing.backdrops import composed_for
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.splits import TRAIN
from skyfuse.pipeline.corpus.store import EMPTY, WHOLE, Store
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import INPUTS, KINDS
from skyfuse.sensors.rows import Rows
from skyfuse.vocabulary import BACKGROUND

KEPT = {"track": 2000, "sound": 1500, "radar": 500}
OFFERED = {"track": (5000, 2000), "sound": (1200, 1200), "radar": (0, 700)}
"""Real rows and simulated ones. The real radar traces have no licence."""
ROWS_A_RUN = 64


def choose_exemplars(
    corpus: Corpus, model: str, runtime: Runtime, simulated: Store, composed: Store
) -> dict[Kind, Exemplars]:
    """Only from what this model learnt from."""
    found, rng = {}, np.random.default_rng(0)
    for kind, record in INPUTS.items():
        owners = corpus.inputs.owners(kind)
        trained = owners.recording.isin(corpus.recordings(model, TRAIN))
        owners = owners[trained & owners.view.isin((WHOLE, EMPTY))]
        # A street has hundreds of rows, and not as much more to keep.
        odds = owners.groupby("recording").view.transform("size").to_numpy() ** -0.5
        real = _drawn(owners.index.to_numpy(), odds, OFFERED[kind][0], rng)
        store, made = simulated, np.arange(simulated.count(kind))
        if kind == "track":
            store, made = composed, composed_for(corpus, model, composed.windows).index.to_numpy()
        made = _drawn(made, np.ones(len(made)), OFFERED[kind][1], rng)
        rows = record.joined(
            [corpus.inputs.take(kind, record, real), store.take(kind, record, made)]
        )
        if len(rows) > 1:
            found[kind] = _exemplars(runtime, kind, rows, rng)
    return found


def _exemplars(runtime: Runtime, kind: Kind, rows: Rows, rng: np.random.Generator) -> Exemplars:
    """Each class evenly, and of background twice as much, most of all what nearly passed."""
    sensor = next(sensor for sensor, own in KINDS.items() if own == kind)
    parts = (rows[start : start + ROWS_A_RUN] for start in range(0, len(rows), ROWS_A_RUN))
    tokens = np.concatenate([runtime.encode(sensor, part) for part in parts])
    shares = softmax(runtime.fuse([[(sensor, token[None])] for token in tokens])[1][:, 0])
    said, background = shares.argmax(axis=1), runtime.info.classes.index(BACKGROUND)
    odds = np.where(said == background, 1.02 - shares[:, background], 1)
    odds *= (1 + (said == background)) / np.bincount(said, odds)[said]
    kept = _drawn(np.arange(len(rows)), odds, KEPT[kind], rng)
    lens = Lens.fitted(traits := traits_of(rows[kept], tokens[kept]))
    return Exemplars(*lens, lens.points(traits).astype(np.float16), shares[kept].astype(np.float16))


def _drawn(
    numbers: np.ndarray, odds: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """In their order, so that a recording's rows stay together."""
    if len(numbers) <= most:
        return numbers
    return np.sort(rng.choice(numbers, most, replace=False, p=odds / odds.sum()))
