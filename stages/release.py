"""Put the release model beside its card."""

import json
import shutil

from common import METRICS, MODELS, RELEASED, TOKENS, run
from skyfuse.engine.loading import load_info
from skyfuse.engine.model_file import SHIPPED
from skyfuse.pipeline.corpus.corpus import RELEASE
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.evaluation.card import model_card
from skyfuse.pipeline.params import Params


def release(params: Params) -> None:
    RELEASED.mkdir(exist_ok=True)
    trained = MODELS / f"{RELEASE}.onnx"
    if not trained.exists():
        print("No release model: only a run on all folds makes one.")
        return
    test, field = (json.loads((METRICS / f"{name}.json").read_text()) for name in ("test", "field"))
    info = load_info(shutil.copyfile(trained, RELEASED / SHIPPED.name))
    card = model_card(info, read_manifest(TOKENS / "tables" / "manifest.csv"), test, field)
    (RELEASED / "MODEL_CARD.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    run(release)
