"""Score each model on what it was not trained on, and pool the results."""

from common import (
    METRICS,
    MODELS,
    NETWORKS,
    PLOTS,
    read_corpus,
    read_table,
    run,
    write_answers,
    write_table,
)
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.events import SINGLE
from skyfuse.pipeline.evaluation.evaluation import evaluate_default
from skyfuse.pipeline.evaluation.headline import headline
from skyfuse.pipeline.evaluation.results import benchmark
from skyfuse.pipeline.paper.evaluation import evaluate_paper
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots import charts
from skyfuse.pipeline.plots.mistakes import draw_mistakes
from skyfuse.pipeline.training.run import HISTORY

COLUMNS = ["name", "sensor", "scene", "fold", "distance", "label", "answer", "origin"]


def evaluate(params: Params) -> None:
    corpus = read_corpus(params)
    if params.is_paper:
        result = evaluate_paper(corpus, MODELS, params.paper.pool, params.evaluate)
    else:
        result = evaluate_default(corpus, MODELS, params.evaluate)
    samples = benchmark(result.table)
    size = {name: result.size[name] for name in ("parameters", "gflops")}
    write_json(METRICS / "summary.json", headline(samples) | size)
    write_json(METRICS / "test.json", result.figures)
    write_json(METRICS / "model.json", result.size)
    write_json(METRICS / "timing.json", {"samples_per_second": 1 / result.seconds})
    write_answers(result.table[result.table.kind == SINGLE], COLUMNS, PLOTS / "predictions.csv")

    history = read_table(NETWORKS / HISTORY)
    history = history[history.model.isin(path.stem for path in MODELS.iterdir())]
    curves = history.groupby(["network", "part", "step"])[["loss", "accuracy"]].mean().reset_index()
    write_table(curves, PLOTS / "training.csv")
    charts.draw_training(history, PLOTS / "training.png")
    charts.draw_confusion(samples, params.classes, PLOTS / "confusion.png")
    charts.draw_drone_curves(samples, PLOTS / "drones.png")
    charts.draw_reliability(samples, PLOTS / "reliability.png")
    draw_mistakes(samples.drop_duplicates("recording"), corpus.inputs, PLOTS / "mistakes.png")


if __name__ == "__main__":
    run(evaluate)
