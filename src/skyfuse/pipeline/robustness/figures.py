"""Lays out metrics/robustness.json."""

from collections.abc import Callable
from functools import partial

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.params import RobustnessSettings
from skyfuse.pipeline.robustness.conditions import condition_figures, try_conditions
from skyfuse.pipeline.robustness.hard_scenes import scene_figures, try_scenes
from skyfuse.pipeline.robustness.trials import Folders, sample
from skyfuse.pipeline.workers import run_all
from skyfuse.vocabulary import DRONE


def robustness_figures(corpus: Corpus, folders: Folders, settings: RobustnessSettings) -> Figures:
    draw = partial(sample, corpus, folders, seconds=settings.seconds)
    scenes = [t for t in draw(settings.drones) if t.label == DRONE or t.sensor == "radar"]
    degraded = [t for t in draw(settings.clips_per_class) if t.sensor != "radar"]
    jobs: list[Callable[[], list]] = [
        *(partial(try_scenes, t) for t in scenes),
        *(partial(try_conditions, t) for t in degraded),
    ]
    results = run_all("Altering", lambda job: job(), jobs)
    figures = {"conditions": "simulated", "by_sensor": condition_figures(results[len(scenes) :])}
    return figures | scene_figures(results[: len(scenes)])
