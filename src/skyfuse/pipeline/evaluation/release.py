"""Makes the model that users get, its int8 twin, and the card that describes them."""

from functools import partial
from pathlib import Path

import pandas as pd

from skyfuse.engine.model_file import read_model
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.evaluation.figures import Figures, grouped, summary
from skyfuse.pipeline.evaluation.predictions import answer_recordings
from skyfuse.pipeline.evaluation.scoring import Scorer
from skyfuse.pipeline.networks.saving import to_int8, write_model
from skyfuse.pipeline.workers import run_all

FLOAT, INT8 = "model.onnx", "model-int8.onnx"


def write_release(calibrated: Path, out: Path) -> None:
    graph, info = read_model(calibrated)
    write_model(out / FLOAT, graph, info)
    write_model(out / INT8, to_int8(graph), info)


def int8_figures(corpus: Corpus, models: Path) -> Figures:
    """Out of fold, like the float figures: each fold's model is quantised and scored again."""
    score = partial(_int8_answers, corpus, models.absolute())
    table = pd.concat(run_all("Scoring int8", score, corpus.tested_models))
    by_sensor = {sensor: each["macro_f1"] for sensor, each in grouped(table, "sensors").items()}
    return {"macro_f1": summary(table)["macro_f1"], "by_sensor": by_sensor}


def _int8_answers(corpus: Corpus, models: Path, model: str) -> pd.DataFrame:
    graph, info = read_model(models / f"{model}.onnx")
    scorer = Scorer(corpus, Runtime(to_int8(graph), info))
    return pd.DataFrame(answer_recordings(scorer, without_outside(scorer.unseen(model))))
