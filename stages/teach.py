"""Measure what teaching gains and loses."""

from common import CORPUS, DATA, METRICS, MODELS, TOKENS, run
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import GROUPS, Store
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.teaching.trials import Inputs, teaching_figures


def teach(params: Params) -> None:
    corpus = Corpus.read(params.classes, CORPUS / "tables")
    stores = {kind: Store(CORPUS / group / "real") for group, kind in GROUPS.items()}
    given = Inputs(corpus, stores, DATA.absolute(), MODELS.absolute(), TOKENS.absolute())
    write_json(METRICS / "teaching.json", teaching_figures(given))


if __name__ == "__main__":
    run(teach)
