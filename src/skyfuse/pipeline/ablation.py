"""Trains the folds' Transformers again without each kind of attention, and scores them."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from skyfuse.engine.loading import load
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.evaluation.pooling import with_details
from skyfuse.pipeline.evaluation.transformer import gains_over
from skyfuse.pipeline.fusion.assembly import train_model
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.scoring.predictions import rival_answers
from skyfuse.pipeline.workers import run_all


def ablation_figures(
    corpus: Corpus, params: Params, answers: pd.DataFrame, encoders: Path, tokens: Path
) -> Figures:
    """`answers` are those of the whole models, which are `after` in each figure."""
    jobs = [(name, model) for name in params.train.attends for model in corpus.tested_models]
    job = partial(_without, corpus, params, encoders.absolute(), tokens.absolute())
    table = pd.concat([answers, *run_all("Ablating", job, jobs)], ignore_index=True)
    of = dict(list(without_outside(with_details(table, corpus)).groupby("kind")))
    given = of, corpus.classes, params.evaluate.resamples
    return {f"without_{name}": gains_over(name, *given) for name in params.train.attends}


def _without(
    corpus: Corpus, params: Params, encoders: Path, tokens: Path, job: tuple[str, str]
) -> pd.DataFrame:
    name, model = job
    others = [each for each in params.train.attends if each != name]
    train = params.train.model_copy(update={"attends": others})
    with TemporaryDirectory() as folder:
        given = params.extract.sensors, train, params.seed, model, Path(folder)
        train_model(corpus, encoders, tokens / "verified", *given)
        runtime = load(Path(folder, f"{model}.onnx"))
    rows = rival_answers(corpus, params, tokens, model, name, runtime)
    return pd.DataFrame(rows).assign(model=model)
