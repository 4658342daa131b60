"""Scores every tested model out of fold, and pools the results."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from skyfuse.engine.model_file import read_model
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import SINGLE
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.splits import TEST, TRAIN
from skyfuse.pipeline.corpus.store import SUMMARY, Summary
from skyfuse.pipeline.evaluation.controls import backdrop_control
from skyfuse.pipeline.evaluation.cost import default_seconds, default_size
from skyfuse.pipeline.evaluation.event_results import event_figures
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.evaluation.finder import finder_figures
from skyfuse.pipeline.evaluation.predictions import try_model
from skyfuse.pipeline.evaluation.results import recording_figures
from skyfuse.pipeline.params import EvaluateSettings
from skyfuse.pipeline.workers import run_all

DETAILS = ["name", "origin", "sensor", "scene", "fold", "distance", "simulated"]


class Evaluation(NamedTuple):
    table: pd.DataFrame
    figures: Figures
    size: Figures
    seconds: float
    """The network's time for one sample."""


def evaluate_default(corpus: Corpus, models: Path, settings: EvaluateSettings) -> Evaluation:
    names = corpus.tested_models
    tables = run_all("Scoring", partial(try_model, corpus, models.absolute()), names)
    table = pd.concat(tables, ignore_index=True)
    table = with_details(table, corpus)
    figures = recording_figures(table, corpus.classes, settings.resamples)
    figures |= event_figures(table, corpus.classes, settings.resamples)
    figures["calibration"] = {
        name: read_model(models / f"{name}.onnx")[1].calibration.model_dump() for name in names
    }
    figures["finder"] = finder_figures(corpus)
    backdrops = corpus.features.rows(SUMMARY, Summary).backdrop
    figures["backdrop_control"] = backdrop_control(without_outside(corpus.manifest), backdrops)
    figures["test_samples_with_a_copy_in_training"] = copied_share(corpus)
    first = models / f"{names[0]}.onnx"
    return Evaluation(table, figures, default_size(first), default_seconds(first))


def with_details(table: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    details = corpus.manifest.rename(columns={"recording": "name"})[DETAILS].astype(object)
    table = table.astype({"recording": "Int64"}).join(details, on="recording")
    # A control brings its own length.
    lengths_s = table.recording.map(corpus.manifest.duration_s).astype(float)
    return table.assign(duration_s=lengths_s.fillna(table.get("duration_s", lengths_s)))


def copied_share(corpus: Corpus) -> float:
    copied = []
    for model in corpus.tested_models:
        trained, tested = (
            corpus.manifest.content[corpus.members(model, part, SINGLE).recording]
            for part in (TRAIN, TEST)
        )
        copied.append(tested.isin(trained))
    return float(pd.concat(copied).mean())
