"""Gives each model its threshold, from its own training recordings as other encoders hear them.

The release model takes the tokens of the folds' encoders. A fold's model takes those of two inner
encoders, so nothing about a fold reaches the rule that it is scored by.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.engine.archives import packed
from skyfuse.engine.context import Context
from skyfuse.engine.lesson import REPLAY_KEY, ReplayExamples
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import DecisionSettings, write_model
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import Corpus, Member
from skyfuse.pipeline.params import DecideSettings
from skyfuse.pipeline.scoring.looks import replayed_looks
from skyfuse.pipeline.scoring.scorer import Scorer, stored_tokens
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.pipeline.workers import run_all
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND, DRONE, Kind

THRESHOLDS = np.arange(50, 100) / 100
BLUR = 0.4
"""In log odds. Mistakes are counted softly, or a single recording would place the threshold."""
COLUMNS = ["kind", "empty", "flies", "as_drone"]
Unseen = Mapping[StoredTokens, Sequence[int]]


def calibrate_all(
    corpus: Corpus, settings: DecideSettings, networks: Path, tokens: Path, out: Path
) -> None:
    folders = networks.absolute(), tokens.absolute(), out.absolute()
    run_all("Calibrating", partial(_write, corpus, settings, *folders), corpus.whole_models)


def unseen_tokens(corpus: Corpus, tokens: Path, model: str) -> Unseen:
    return {stored_tokens(tokens, name): own for name, own in corpus.unseen_by(model).items()}


def calibrated(
    corpus: Corpus, runtime: Runtime, unseen: Unseen, settings: DecideSettings
) -> Runtime:
    """With the threshold at which missed targets and false alarms cost least."""
    table = pd.DataFrame(_peaks(corpus, runtime, unseen), columns=COLUMNS)
    start = best_threshold(table, settings.false_alarm, settings.false_drone)
    rule = settings.model_dump(include=set(DecisionSettings.model_fields))
    runtime.info = runtime.info.model_copy(
        update={"decision": DecisionSettings(start=start, **rule)}
    )
    return runtime


def best_threshold(table: pd.DataFrame, false_alarm: float, false_drone: float) -> float:
    """From each recording's highest probabilities. The costs are in missed targets.

    Each kind of sensor counts alike, or the one with most recordings would choose for all. One
    that has no empty recordings cannot say what a threshold is good for.
    """
    empty = table["empty"].astype(bool)
    by_kind = empty.groupby(table.kind)
    weights = by_kind.transform("any") / by_kind.transform("size")

    def passes(shares: pd.Series) -> np.ndarray:
        odds = shares.to_numpy(float) / (1 + 1e-9 - shares.to_numpy(float))
        over = (odds[:, None] * (1 - THRESHOLDS) / THRESHOLDS) ** (1 / BLUR)
        return weights[shares.index].to_numpy(float) @ (over / (1 + over))

    costs = false_alarm * passes(table.flies[empty]) - passes(table.flies[~empty])
    costs += (false_drone - false_alarm) * passes(table.as_drone[empty])
    return float(THRESHOLDS[costs.argmin()])


def _peaks(
    corpus: Corpus, runtime: Runtime, unseen: Unseen
) -> Iterator[tuple[Kind, bool, float, float]]:
    """Its kind; whether it is empty; the most that any token flies; and that, among drones."""
    for stored, recordings in unseen.items():
        scorer, rows = Scorer(corpus, runtime, stored.windows), corpus.manifest.loc[recordings]
        targets = rows[rows.label != BACKGROUND]
        cases = dict.fromkeys(map(Member, targets.sensor, targets.index), False)
        for member, empty in (cases | dict.fromkeys(scorer.background(rows), True)).items():
            shares = np.vstack(
                Context(runtime).judge([(0, each) for each in scorer.windows(member)])
            )
            flies = 1 - shares[:, runtime.background]
            shares[:, runtime.background] = 0
            drones = np.equal(runtime.info.classes, DRONE)[shares.argmax(axis=1)]
            yield KINDS[member.sensor], empty, flies.max(initial=0), flies[drones].max(initial=0)


def _write(
    corpus: Corpus, settings: DecideSettings, networks: Path, tokens: Path, out: Path, model: str
) -> None:
    unseen = unseen_tokens(corpus, tokens, model)
    runtime = calibrated(corpus, load(networks / f"{model}.onnx"), unseen, settings)
    examples = {
        kind: ReplayExamples(
            own.centre, own.axes, own.points, runtime.shares(own.replayed).astype(np.float16)
        )
        for kind, own in stored_tokens(tokens, model).encoded.items()
        if len(own.replayed)
    }
    entries = {REPLAY_KEY: packed(examples | replayed_looks(corpus, runtime, unseen))}
    write_model(out / f"{model}.onnx", runtime.graph.content, runtime.info, entries)
