"""Scores a fixed sample of test recordings under simulated bad conditions."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.engine.model import Model
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.extraction.cache import open_sensor
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.evaluation.figures import Figures, summary
from skyfuse.pipeline.evaluation.scoring import Scorer
from skyfuse.pipeline.params import RobustnessSettings
from skyfuse.pipeline.simulate.conditions import CONDITIONS, add_noise
from skyfuse.pipeline.workers import run_all
from skyfuse.read.ffmpeg import limit_threads
from skyfuse.vocabulary import BACKGROUND, Sensor

CLEAN = "clean"
SNRS_DB = (10, 0)
SOUNDS_OVER_CLIPS = 5
"""Sounds cost so little that the sample holds more of them."""
_model = cache(Model)


class Trial(NamedTuple):
    path: Path
    sensor: Sensor
    label: str
    model: Path
    everyday: Path | None
    """Another background sound of the same test fold."""
    seconds: float
    seed: int


def measure_robustness(
    corpus: Corpus, data: Path, models: Path, settings: RobustnessSettings
) -> Figures:
    trials = list(_trials(corpus, data.absolute(), models.absolute(), settings))
    results = run_all("Degrading", _run, trials)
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


def _trials(
    corpus: Corpus, data: Path, models: Path, settings: RobustnessSettings
) -> Iterator[Trial]:
    model_of = {
        recording: models / f"{model}.onnx"
        for model in corpus.tested_models
        for recording in Scorer(corpus, Model(models / f"{model}.onnx").runtime).unseen(model).index
    }
    # In the order of their hashes: a fixed sample, which no one has picked.
    tested = without_outside(corpus.manifest.loc[list(model_of)]).sort_values("sha256")
    everyday = tested[(tested.sensor == "audio") & (tested.label == BACKGROUND)]
    for (sensor, _), rows in tested[tested.sensor != "radar"].groupby(["sensor", "label"]):
        count = settings.clips_per_class * (SOUNDS_OVER_CLIPS if sensor == "audio" else 1)
        for each in rows.head(count).itertuples():
            others = everyday.path[(everyday.fold == each.fold) & (everyday.sha256 != each.sha256)]
            seed = int(each.sha256[:8], 16)
            other = data / others.iloc[seed % len(others)] if len(others) else None
            model = model_of[each.Index]
            yield Trial(data / each.path, sensor, each.label, model, other, settings.seconds, seed)


def _run(trial: Trial) -> list[tuple[str, str, str, str]]:
    limit_threads(1)
    model, rng = _model(trial.model), np.random.default_rng(trial.seed)
    front_end = model.runtime.info.features.front_end(trial.sensor)

    def opening(path: Path) -> np.ndarray:
        blocks, wanted = [], round(trial.seconds * front_end.rate)
        for block in front_end.read(open_sensor(path, trial.sensor)):
            blocks.append(block[:wanted])
            if (wanted := wanted - len(block)) <= 0:
                break
        return np.concatenate(blocks)

    clean = opening(trial.path)
    versions: dict[str, Callable[[], np.ndarray]] = {CLEAN: lambda: clean}
    if trial.sensor != "audio":
        versions |= {name: partial(each, clean, 1, rng) for name, each in CONDITIONS.items()}
    elif trial.everyday:
        other = opening(trial.everyday)
        versions |= {f"noise_at_{db}_db": partial(add_noise, clean, other, db) for db in SNRS_DB}

    rows = []
    for condition, version in versions.items():
        answer = model.predict(version(), sensor=trial.sensor, rate=front_end.rate).label
        rows.append((str(trial.sensor), condition, trial.label, answer))
    return rows
