"""Score test recordings under simulated bad conditions, and in hard scenes made from them."""

from functools import partial

from common import DATA, METRICS, MODELS, PLOTS, read_corpus, run
from skyfuse.files import write_json
from skyfuse.pipeline.evaluation.hard_scenes import scene_figures
from skyfuse.pipeline.evaluation.robustness import condition_figures
from skyfuse.pipeline.evaluation.trials import sample
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots.charts import draw_robustness


def robustness(params: Params) -> None:
    settings, of_conditions, of_scenes = params.robustness, [], []
    if not params.is_paper:
        draw = partial(sample, read_corpus(params), DATA, MODELS, seconds=settings.seconds)
        of_conditions = list(draw(settings.clips_per_class))
        of_scenes = list(draw(settings.drones))
    by_sensor = condition_figures(of_conditions)
    figures = {"conditions": "simulated", "by_sensor": by_sensor} | scene_figures(of_scenes)
    write_json(METRICS / "robustness.json", figures)
    draw_robustness(by_sensor, PLOTS / "robustness.png")


if __name__ == "__main__":
    run(robustness)
