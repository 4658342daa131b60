"""Score test recordings under simulated fog, blur, noise and the like."""

from common import DATA, METRICS, MODELS, PLOTS, read_corpus, run
from skyfuse.files import write_json
from skyfuse.pipeline.evaluation.robustness import measure_robustness
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots.charts import draw_robustness


def robustness(params: Params) -> None:
    figures = {}
    if not params.is_paper:
        figures = measure_robustness(read_corpus(params), DATA, MODELS, params.robustness)
    write_json(METRICS / "robustness.json", {"conditions": "simulated", "by_sensor": figures})
    draw_robustness(figures, PLOTS / "robustness.png")


if __name__ == "__main__":
    run(robustness)
