"""Scores the paper's network as the paper does, and counts what it costs."""

from pathlib import Path

import pandas as pd
import torch

from skyfuse.pipeline.corpus.corpus import SINGLE, TEST, Corpus
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.evaluation.answers import likeliest_row
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.evaluation.pooling import copied_share, with_details
from skyfuse.pipeline.evaluation.results import recording_figures
from skyfuse.pipeline.learning.export import count_size
from skyfuse.pipeline.paper.features import STEPS, VALUES
from skyfuse.pipeline.paper.network import PaperNetwork
from skyfuse.pipeline.paper.training import paper_probabilities
from skyfuse.pipeline.params import EvaluateSettings
from skyfuse.pipeline.scoring.speed import median_seconds


def evaluate_paper(
    corpus: Corpus, inputs: Store, models: Path, settings: EvaluateSettings
) -> tuple[pd.DataFrame, Figures]:
    """Every test sample counts, however many are copies of one another."""
    rows = []
    for model in corpus.tested_models:
        samples = corpus.members(model, TEST, SINGLE)
        path = models / f"{model}.pt"
        answers = paper_probabilities(corpus, inputs, path, samples.recording.to_numpy())
        rows += [
            likeliest_row(each.label, answer, corpus.classes)
            | {"model": model, "kind": SINGLE, "recording": each.recording}
            for each, answer in zip(samples.itertuples(), answers, strict=True)
        ]
    table = with_details(pd.DataFrame(rows), corpus)
    figures = recording_figures(table, corpus.classes, settings.resamples)
    figures["test_samples_with_a_copy_in_training"] = copied_share(corpus)
    return table, figures


def paper_size(classes: int, pool: int) -> Figures:
    parameters, flops = count_size(PaperNetwork(classes, pool), torch.zeros(1, STEPS, VALUES))
    sample = f"{STEPS} steps, pooled by {pool}"
    return {"parameters": parameters, "gflops": flops / 1e9, "sample": sample}


def paper_seconds(classes: int, pool: int) -> float:
    network = PaperNetwork(classes, pool).eval()
    with torch.inference_mode():
        return median_seconds(lambda: network(torch.zeros(1, STEPS, VALUES)))
