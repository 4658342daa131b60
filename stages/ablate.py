"""Measure what each kind of attention is worth."""

import pandas as pd

from common import ANSWERS, ENCODERS, METRICS, TOKENS, run
from skyfuse.files import write_json
from skyfuse.pipeline.ablation import ablation_figures
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.tables import read_table
from skyfuse.pipeline.params import Params


def ablate(params: Params) -> None:
    corpus = Corpus.read(params.classes, TOKENS / "tables")
    answers = pd.concat(map(read_table, sorted(ANSWERS.glob("*/*.csv"))))
    figures = ablation_figures(corpus, params, answers, ENCODERS, TOKENS)
    write_json(METRICS / "ablation.json", figures)


if __name__ == "__main__":
    run(ablate)
