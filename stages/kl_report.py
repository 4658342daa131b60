"""Compare each sensor's raw values with the replicated and the processed ones, in one unit."""

from common import CORPUS, METRICS, PLOTS, run
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import SINGLE, Corpus
from skyfuse.pipeline.corpus.store import GROUPS, Store
from skyfuse.pipeline.evaluation.divergence import COMPARED, compare, divergences
from skyfuse.pipeline.evaluation.headline import write_rows
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots.histograms import draw_histograms


def kl_report(params: Params) -> None:
    corpus = Corpus.read(params.classes, CORPUS / "tables")
    stores = [Store(CORPUS / group / "real") for group in GROUPS]
    samples = corpus.events.recording[corpus.events.kind == SINGLE]
    found = list(compare(stores, corpus.manifest, samples, params.kl))
    write_json(METRICS / "kl.json", figures := divergences(found))
    rows = {name: {sensor: own[name] for sensor, own in figures.items()} for name in COMPARED}
    write_rows(rows, METRICS / "kl")
    for name in COMPARED:
        draw_histograms([each for each in found if each.name == name], PLOTS / f"kl_{name}")


if __name__ == "__main__":
    run(kl_report)
