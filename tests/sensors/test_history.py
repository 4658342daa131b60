import numpy as np
import pytest

from scenery import sky
from skyfuse.read import Block
from skyfuse.sensors.common.windows import windows
from skyfuse.sensors.front_ends import FeatureSettings


def last_inputs(frames):
    """Bridging windows are among them, and must leave no trace."""
    camera = FeatureSettings().front_end("thermal")
    for window in windows([Block(0, frames)], camera.rate):
        inputs = camera.normalize(window.span, camera.measure(window))
    return {name: rows[0] for name, rows in inputs.arrays().items()}


def test_white_hot_and_black_hot_give_the_same_inputs():
    frames = sky([lambda i: (40 + 2 * i, 80)])
    white, black = last_inputs(frames), last_inputs(255 - frames)
    for name in white:
        assert black[name] == pytest.approx(
            white[name], abs={"place": 0.5, "pictures": 12}.get(name, 0.15)
        ), name


def test_a_track_remembers_whether_it_held_its_course():
    """Speeds are scaled to an object of 12 px, from the 8 that a speck counts as."""
    steady = last_inputs(sky([lambda i: (40 + i, 80)], frames=60))["history"]
    turning = last_inputs(sky([lambda i: (100 - abs(i - 30), 80)], frames=60))["history"]
    assert steady[[0, 1, 4]] == pytest.approx([0.25, 1.5, 0], abs=0.05)
    assert turning[[0, 1, 4]] == pytest.approx([0.25, 0, 3], abs=0.1)
    assert not np.any(last_inputs(sky([lambda i: (40 + i, 80)]))["history"])
