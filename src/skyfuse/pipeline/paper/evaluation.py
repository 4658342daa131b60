"""Scores the paper's network as the paper does, and counts what it costs."""

from pathlib import Path

import pandas as pd
import torch

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import SINGLE
from skyfuse.pipeline.corpus.splits import TEST
from skyfuse.pipeline.evaluation.cost import median_seconds, size
from skyfuse.pipeline.evaluation.evaluation import Evaluation, copied_share, with_details
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.evaluation.predictions import likeliest_row
from skyfuse.pipeline.evaluation.results import recording_figures
from skyfuse.pipeline.paper.features import STEPS, VALUES
from skyfuse.pipeline.paper.network import PaperNetwork
from skyfuse.pipeline.paper.training import paper_probabilities
from skyfuse.pipeline.params import EvaluateSettings


def evaluate_paper(
    corpus: Corpus, models: Path, pool: int, settings: EvaluateSettings
) -> Evaluation:
    """Every test sample counts, however many are copies of one another."""
    rows = []
    for model in corpus.tested_models:
        samples = corpus.members(model, TEST, SINGLE)
        answers = paper_probabilities(corpus, models / f"{model}.pt", samples.recording.to_numpy())
        rows += [
            likeliest_row(each.label, answer, corpus.classes)
            | {"model": model, "kind": SINGLE, "recording": each.recording}
            for each, answer in zip(samples.itertuples(), answers, strict=True)
        ]
    table = with_details(pd.DataFrame(rows), corpus)
    figures = recording_figures(table, corpus.classes, settings.resamples)
    figures["test_samples_with_a_copy_in_training"] = copied_share(corpus)
    shape = len(corpus.classes), pool
    return Evaluation(table, figures, paper_size(*shape), paper_seconds(*shape))


def paper_size(classes: int, pool: int) -> Figures:
    network = PaperNetwork(classes, pool)
    figures = size(network, lambda: network(torch.zeros(1, STEPS, VALUES)), 1)
    return figures | {"sample": f"{STEPS} steps, pooled by {pool}"}


def paper_seconds(classes: int, pool: int) -> float:
    network = PaperNetwork(classes, pool).eval()
    with torch.inference_mode():
        return median_seconds(lambda: network(torch.zeros(1, STEPS, VALUES)))
