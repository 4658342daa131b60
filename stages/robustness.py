"""Score test recordings under simulated bad conditions, and in hard scenes made from them."""

from common import BACKBONE, CACHE, DATA, METRICS, MODELS, PLOTS, TOKENS, run
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots.charts import draw_robustness
from skyfuse.pipeline.robustness.figures import robustness_figures
from skyfuse.pipeline.robustness.trials import Folders


def robustness(params: Params) -> None:
    corpus = Corpus.read(params.classes, TOKENS / "tables")
    folders = Folders(DATA, MODELS, TOKENS / "camera" / BACKBONE.name, CACHE)
    figures = robustness_figures(corpus, folders, params.robustness)
    write_json(METRICS / "robustness.json", figures)
    draw_robustness(figures["by_sensor"], PLOTS / "robustness.png")


if __name__ == "__main__":
    run(robustness)
