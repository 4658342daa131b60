"""Lays out metrics/robustness.json."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.evaluation.tracking import COUNTS, idf1
from skyfuse.pipeline.params import RobustnessSettings
from skyfuse.pipeline.robustness.conditions import condition_figures, try_conditions
from skyfuse.pipeline.robustness.crossings import try_crossing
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
        *(
            partial(try_crossing, t)
            for t in draw(2 * settings.clips_per_class)
            if t.annotated is not None
        ),
    ]
    results = run_all("Altering", lambda job: job(), jobs)
    first, second = len(scenes), len(scenes) + len(degraded)
    figures = {"conditions": "simulated", "by_sensor": condition_figures(results[first:second])}
    crossings = pd.DataFrame([row for own in results[second:] for row in own], columns=COUNTS)
    return figures | scene_figures(results[:first]) | {"crossings": idf1(crossings)}
