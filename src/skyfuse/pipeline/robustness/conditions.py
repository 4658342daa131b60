"""Scores recordings of every class under simulated bad conditions."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np
import pandas as pd

from skyfuse.pipeline.evaluation.figures import Figures, summary
from skyfuse.pipeline.robustness.trials import CLEAN, Alteration, Trial
from skyfuse.pipeline.simulate.conditions import CONDITIONS

SNRS_DB = (10, 0)


def condition_figures(results: Iterable[list[tuple[str, str, str, str]]]) -> Figures:
    rows = [each for result in results for each in result]
    table = pd.DataFrame(rows, columns=["sensor", "condition", "label", "answer"])
    figures = {}
    for sensor, own in table.groupby("sensor"):
        scores = {name: summary(each) for name, each in own.groupby("condition", sort=False)}
        clean = scores[CLEAN]["macro_f1"]
        conditions = {
            name: {"macro_f1": each["macro_f1"], "cost": clean - each["macro_f1"]}
            for name, each in scores.items()
        }
        figures[sensor] = {"count": scores[CLEAN]["count"], "conditions": conditions}
    return figures


def try_conditions(trial: Trial) -> list[tuple[str, str, str, str]]:
    clean = cache(trial.opening)

    def degraded(name: str, rng: np.random.Generator) -> np.ndarray:
        return CONDITIONS[name](clean(), 1, rng)

    versions: dict[str, Alteration] = {CLEAN: lambda _: clean()}
    if trial.sensor != "audio":
        versions |= {name: partial(degraded, name) for name in CONDITIONS}
    elif trial.everyday:
        versions |= {f"noise_at_{db}_db": partial(trial.under_noise, db) for db in SNRS_DB}
    return [
        (str(trial.sensor), condition, trial.label, trial.predict(condition, version).label)
        for condition, version in versions.items()
    ]
