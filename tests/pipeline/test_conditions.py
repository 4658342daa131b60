import numpy as np
import pytest

from scenery import sky
from skyfuse.pipeline.simulate.conditions import CONDITIONS, add_noise

FRAMES = sky([lambda i: (40 + i, 80)], trees=True, frames=6)


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_changes_the_picture_more_when_more_severe(name):
    mild, severe = (CONDITIONS[name](FRAMES, s, np.random.default_rng(0)) for s in (0.5, 1.5))
    assert severe.shape == FRAMES.shape and severe.dtype == np.uint8
    assert 0 < np.std(mild - FRAMES.astype(int)) < np.std(severe - FRAMES.astype(int))


def test_noise_is_added_at_the_stated_ratio():
    sound, other = np.random.default_rng(0).normal(0, [[[0.1]], [[3]]], (2, 4000, 1))
    added = add_noise(sound, other[:1500], 10) - sound
    assert 20 * np.log10(sound.std() / added.std()) == pytest.approx(10)
