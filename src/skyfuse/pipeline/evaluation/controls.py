"""Standing controls: what the backdrop alone would score, and what no signal at all is called."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict

from skyfuse.engine.model import Model
from skyfuse.engine.results import Prediction
from skyfuse.pipeline.evaluation.figures import Figures, summary
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.read import Source, from_array
from skyfuse.sensors.front_ends import FRONT_ENDS
from skyfuse.sensors.windows import WINDOW_S
from skyfuse.vocabulary import BACKGROUND, CAMERAS, SENSORS, Sensor

NOISY_TRIALS = 4
STATIC_RETURNS, STATIC_S = 30, 10


def backdrop_control(manifest: pd.DataFrame, backdrops: np.ndarray) -> Figures:
    """Macro F1 of trees that see only each clip's median frame at 16 x 8, under two splits."""
    figures: Figures = {}
    for sensor in CAMERAS:
        clips = manifest[manifest.sensor == sensor]
        if clips.fold.nunique() < 2:
            continue
        at_random = KFold(clips.fold.nunique(), shuffle=True, random_state=0)
        for name, folds in (("by_scene", PredefinedSplit(clips.fold)), ("at_random", at_random)):
            trees = ExtraTreesClassifier(random_state=0)
            answers = cross_val_predict(trees, backdrops[clips.index], clips.label, cv=folds)
            figures.setdefault(sensor, {})[name] = summary(clips.assign(answer=answers))["macro_f1"]
    return figures


def uninformative_answers(model: Model) -> Iterator[Prediction]:
    """For simulated blank input and mere noise, from every set of sensors."""
    rng = np.random.default_rng(0)
    for strength in (0, *[1] * NOISY_TRIALS):
        sources = [_nothing(sensor, strength, WINDOW_S, rng) for sensor in SENSORS]
        for size in range(1, len(SENSORS) + 1):
            yield from (model.predict(*subset) for subset in combinations(sources, size))


def static_returns(model: Model) -> Iterator[Prediction]:
    """For a radar that sees nothing, of which there is no recording."""
    rng = np.random.default_rng(1)
    return (model.predict(_nothing("radar", 1, STATIC_S, rng)) for _ in range(STATIC_RETURNS))


def _nothing(sensor: Sensor, strength: float, seconds: float, rng: np.random.Generator) -> Source:
    rate = FRONT_ENDS[sensor].rate
    count = round(seconds * rate)
    if sensor == "audio":
        samples = strength * rng.normal(0, 0.01, count)
    elif sensor == "radar":
        samples = strength * np.degrees(simulate_phase(BACKGROUND, count, rng))
    else:
        samples = (128 + strength * rng.normal(0, 3, (count, 256, 320))).astype(np.uint8)
    return from_array(samples, rate, sensor)
