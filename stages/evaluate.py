"""Ask one fold's model about all that it never saw."""

from common import ANSWERS, MODELS, TOKENS, run
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.tables import write_table
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.scoring.predictions import try_model

STAGES = 3
"""Own recordings may form more folds than dvc.yaml has stages. Those are dealt out in turn."""


def evaluate(params: Params, fold: str) -> None:
    corpus = Corpus.read(params.classes, TOKENS / "tables")
    (ANSWERS / fold).mkdir(parents=True, exist_ok=True)
    for model in corpus.tested_models:
        if fold == f"fold{int(model.removeprefix('fold')) % STAGES}":
            answers = try_model(corpus, params, MODELS, TOKENS, model)
            write_table(answers, ANSWERS / fold / f"{model}.csv")


if __name__ == "__main__":
    run(evaluate)
