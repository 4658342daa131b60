"""Says which events each model trains, is validated and is tested on, and audits that."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import (
    RELEASE,
    SCORED_ONLY,
    SIMULATED,
    SINGLE,
    TEST,
    TRAIN,
    VALIDATION,
    inner_models,
)
from skyfuse.vocabulary import SkyfuseError


def split_by_scene(
    manifest: pd.DataFrame, events: pd.DataFrame, only_fold: int | None = None
) -> pd.DataFrame:
    """Rows of (model, event, part)."""
    first = events[events.recording != SIMULATED].drop_duplicates("event").set_index("event")
    first = first.join(manifest[["fold", "validation"]], on="recording")
    folds = sorted(first.fold.unique().tolist())
    if only_fold not in (None, *folds):
        raise SkyfuseError(f"split.only_fold is {only_fold}, but the folds are {folds}")
    learnt_from = first[~first.kind.isin(SCORED_ONLY)]

    def parts(trained: Sequence[int], scored: pd.DataFrame) -> pd.Series:
        seen = learnt_from[learnt_from.fold.isin(trained)]
        tested = pd.Series(TEST, scored.index[~scored.fold.isin(trained)])
        return pd.concat(
            [pd.Series(np.where(seen.validation, VALIDATION, TRAIN), seen.index), tested]
        )

    tested = folds if only_fold is None else [only_fold]
    models = {f"fold{k}": parts([fold for fold in folds if fold != k], first) for k in tested}
    if only_fold is None:
        models[RELEASE] = pd.Series(TRAIN, learnt_from.index)
    for fold in tested:
        halves = inner_models(folds, fold).items()
        models |= {name: parts(half, first[first.kind == SINGLE]) for name, half in halves}
    table = split_table(models)
    audit(manifest, events, table, ["recording", "sha256", "content", "scene"])
    return table


def split_table(models: Mapping[str, pd.Series]) -> pd.DataFrame:
    return pd.concat(models, names=["model", "event"]).rename("part").reset_index()


def audit(
    manifest: pd.DataFrame, events: pd.DataFrame, table: pd.DataFrame, kept_apart: list[str]
) -> None:
    """Fail if a model is tested on anything that shares one of these with what it has seen."""
    members = table.merge(events[events.recording != SIMULATED], on="event")
    leaks = []
    for model, rows in members.groupby("model"):
        seen = manifest.loc[rows.recording[rows.part != TEST].unique()]
        tested = manifest.loc[rows.recording[rows.part == TEST].unique()]
        for column in kept_apart:
            shared = tested.recording[tested[column].isin(seen[column])]
            leaks += [f"  {model}: the {column} of {name}" for name in shared[:10]]
    if leaks:
        raise SkyfuseError("These lie on both sides of a test boundary:\n" + "\n".join(leaks))
