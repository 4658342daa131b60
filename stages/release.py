"""Quantise the release model, and write its card."""

import json

from common import METRICS, MODELS, RELEASED, read_corpus, run
from skyfuse.engine.model_file import read_model
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.splits import RELEASE
from skyfuse.pipeline.evaluation.card import model_card
from skyfuse.pipeline.evaluation.release import FLOAT, INT8, int8_figures, write_release
from skyfuse.pipeline.params import Params


def release(params: Params) -> None:
    RELEASED.mkdir(exist_ok=True)
    trained = MODELS / f"{RELEASE}.onnx"
    if not trained.exists():
        print("No release model: only the default network, run on all folds, makes one.")
        write_json(METRICS / "int8.json", {})
        return
    corpus = read_corpus(params)
    test, field = (json.loads((METRICS / f"{name}.json").read_text()) for name in ("test", "field"))
    write_release(trained, RELEASED)
    _, info = read_model(RELEASED / FLOAT)
    card = model_card(info, corpus.manifest, test, field, params.train.start_from is not None)
    (RELEASED / "MODEL_CARD.md").write_text(card, encoding="utf-8")
    figures = {
        "float": {"bytes": (RELEASED / FLOAT).stat().st_size, "macro_f1": test["macro_f1"]},
        "int8": {"bytes": (RELEASED / INT8).stat().st_size} | int8_figures(corpus, MODELS),
    }
    write_json(METRICS / "int8.json", figures)


if __name__ == "__main__":
    run(release)
