"""Pool the folds' answers into figures and plots."""

import json

import pandas as pd

from common import ANSWERS, DATA, METRICS, MODELS, PLOTS, TOKENS, run
from skyfuse.engine.loading import load_info
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import SINGLE, Corpus
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.corpus.tables import read_table
from skyfuse.pipeline.evaluation.answers import write_answers
from skyfuse.pipeline.evaluation.headline import ALL, headline, write_rows
from skyfuse.pipeline.evaluation.pooling import pooled_figures, with_details
from skyfuse.pipeline.evaluation.results import benchmark
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots import charts
from skyfuse.pipeline.plots.mistakes import draw_mistakes
from skyfuse.pipeline.plots.training import draw_training
from skyfuse.pipeline.scoring.speed import default_seconds

COLUMNS = ["name", "sensor", "scene", "fold", "distance", "label", "answer", "origin"]


def report(params: Params) -> None:
    corpus = Corpus.read(params.classes, tables := TOKENS / "tables")
    answers = pd.concat(map(read_table, sorted(ANSWERS.glob("*/*.csv"))), ignore_index=True)
    table, names = with_details(answers, corpus), corpus.tested_models
    figures = pooled_figures(table, corpus, Store(TOKENS / "camera"), params.evaluate.resamples)
    rules = {name: load_info(MODELS / f"{name}.onnx").decision for name in names}
    figures["decision"] = {name: each.model_dump() for name, each in rules.items()}
    samples, size = benchmark(table), json.loads((tables / f"{names[0]}.json").read_text())
    of_network = {f"network/{name}": {ALL: size[name]} for name in ("parameters", "gflops")}
    write_rows(headline(samples) | of_network, METRICS / "test")
    write_json(METRICS / "test.json", figures)
    write_json(METRICS / "model.json", size)
    seconds = default_seconds(MODELS / f"{names[0]}.onnx")
    write_json(METRICS / "timing.json", {"samples_per_second": 1 / seconds})
    write_answers(table[table.kind == SINGLE], COLUMNS, PLOTS / "predictions.csv")

    histories = sorted(TOKENS.glob("*/history.csv"))
    draw_training(pd.concat(map(read_table, histories)), PLOTS / "training")
    charts.draw_confusion(samples, params.classes, PLOTS / "confusion.png")
    charts.draw_drone_curves(samples, PLOTS / "drones.png")
    charts.draw_reliability(samples, PLOTS / "reliability.png")
    draw_mistakes(samples, corpus, DATA, PLOTS / "mistakes.png")


if __name__ == "__main__":
    run(report)
