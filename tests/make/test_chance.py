"""How often the comparison claims a change, on simulated runs over the real folds and field."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tools.run_figures import changes, paired
from tools.score import recordings

RECORDINGS = recordings(Path(__file__).parents[2])
CLASSES = np.array(sorted(set(RECORDINGS.label)))
FEW_SCENES = RECORDINGS.scene.value_counts().index[:9]
ERROR_RATE = 0.13
PAIRS = 40


def runs(rng, table, seeds=1, shared=0.0, by_scene=0.0, shift=0.0, gain=0.0):
    """Before and after. A recording is answered wrongly when its difficulty passes a threshold.

    Of the difficulty's variance, `shared` is the same in every run, and `by_scene` is drawn anew
    for each scene. `shift` is the standard deviation that a seed gives to the error rate of each
    fold and sensor. `gain` is taken off the error rate after.
    """
    scene = pd.factorize(table.scene)[0]
    model = table.groupby(["fold", "sensor"], dropna=False).ngroup().to_numpy()
    label, count = np.searchsorted(CLASSES, table.label), len(table)
    fixed = shared**0.5 * rng.normal(size=count)

    def run(error_rate):
        difficulty = fixed + by_scene**0.5 * rng.normal(size=count)[scene]
        difficulty += (1 - shared - by_scene) ** 0.5 * rng.normal(size=count)
        wrong = norm.sf(difficulty) < error_rate + shift * rng.normal(size=count)[model]
        step = rng.integers(1, len(CLASSES), count)[scene]
        return table.assign(answer=CLASSES[(label + wrong * step) % len(CLASSES)])

    return [[run(rate) for _ in range(seeds)] for rate in (ERROR_RATE, ERROR_RATE - gain)]


def claims(table, pairs, **settings):
    """[pair, figure]: +1 for a claimed rise, -1 for a claimed fall, else 0."""
    rng = np.random.default_rng(1)
    tables = (changes(paired(*runs(rng, table, **settings))) for _ in range(pairs))
    return pd.DataFrame(np.sign(each.gain) * each.beyond_chance for each in tables)


NULLS = {
    "independent errors": (RECORDINGS, {}),
    "errors by whole scenes": (RECORDINGS, {"by_scene": 1}),
    "one fold": (RECORDINGS[RECORDINGS.fold == 0], {"by_scene": 0.5}),
    "nine scenes": (RECORDINGS[RECORDINGS.scene.isin(FEW_SCENES)], {"by_scene": 0.5}),
    "another seed": (RECORDINGS, {"shared": 0.8, "shift": 0.02}),
    "three other seeds": (RECORDINGS, {"shared": 0.8, "shift": 0.02, "seeds": 3}),
}


@pytest.mark.parametrize("null", NULLS)
def test_at_most_one_pair_in_twenty_claims_anything_by_chance(null):
    table, settings = NULLS[null]
    assert (
        claims(table, 20 if "seeds" in settings else PAIRS, **settings).any(axis=1).mean() <= 0.05
    )


def test_errors_that_are_halved_are_found():
    found = claims(RECORDINGS, 10, shared=0.8, shift=0.02, gain=ERROR_RATE / 2)
    assert (found["folds accuracy"] == 1).mean() >= 0.8


def test_a_gain_in_a_sensor_with_few_scenes_is_found_for_that_sensor():
    gain = np.where(RECORDINGS.sensor == "thermal", 0.12, 0)
    found = claims(RECORDINGS, 20, shared=0.8, gain=gain)
    assert (found["thermal accuracy"] == 1).mean() >= 0.8
    assert found.filter(regex="^(audio|visible|radar)").any(axis=1).mean() <= 0.05
