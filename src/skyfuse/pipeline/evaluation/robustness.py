"""Scores recordings of every class under simulated bad conditions."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from skyfuse.pipeline.evaluation.figures import Figures, summary
from skyfuse.pipeline.evaluation.trials import Trial
from skyfuse.pipeline.simulate.conditions import CONDITIONS, add_noise
from skyfuse.pipeline.workers import run_all

CLEAN = "clean"
SNRS_DB = (10, 0)


def condition_figures(trials: Iterable[Trial]) -> Figures:
    results = run_all("Degrading", _run, [each for each in trials if each.sensor != "radar"])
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


def _run(trial: Trial) -> list[tuple[str, str, str, str]]:
    clean, rng = trial.opening(), np.random.default_rng(trial.seed)
    versions: dict[str, Callable[[], np.ndarray]] = {CLEAN: lambda: clean}
    if trial.sensor != "audio":
        versions |= {name: partial(each, clean, 1, rng) for name, each in CONDITIONS.items()}
    elif trial.everyday:
        other = trial.opening(trial.everyday)
        versions |= {f"noise_at_{db}_db": partial(add_noise, clean, other, db) for db in SNRS_DB}
    return [
        (str(trial.sensor), condition, trial.label, trial.predict(version()).label)
        for condition, version in versions.items()
    ]
