import numpy as np
import pytest

from scenery import sky
from skyfuse.engine.results import Box, Segment, Track
from skyfuse.pipeline.robustness.hard_scenes import follows
from skyfuse.pipeline.robustness.reach import width_px
from skyfuse.pipeline.simulate import hard_scenes
from stand_in import made_up

FRAMES = sky([lambda i: (40 + i, 60)], radius=6)
BOXES = np.array([(25 + i, 45, 30, 30) for i in range(len(FRAMES))], float)


def test_a_width_is_that_of_the_object_and_not_of_its_box():
    assert width_px(FRAMES, BOXES) == pytest.approx(13, abs=1)


def test_an_erased_target_leaves_only_sky():
    assert FRAMES.max() > 200 > 130 > hard_scenes.erased(FRAMES, BOXES).max()


def test_inside_4k_the_clip_keeps_its_pixels():
    large = hard_scenes.inside_4k(FRAMES[:1], np.random.default_rng(0))
    assert large.shape == (1, 2160, 3840)
    assert (large > 200).sum() == (FRAMES[0] > 200).sum()


def test_a_short_sound_stands_20_db_over_its_minute():
    rng = np.random.default_rng(0)
    minute = hard_scenes.within_a_minute(
        np.sin(np.arange(9000))[:, None], rng.normal(0, 5, (700, 1)), 1000, rng
    )
    levels = np.sort(minute.reshape(600, -1).std(axis=1))
    assert (levels > 0.6).sum() in (29, 30, 31)
    assert 20 * np.log10(levels[-10] / np.median(levels)) == pytest.approx(20, abs=1)


@pytest.mark.parametrize(
    ("label", "y", "right"), [("drone", 55, True), ("drone", 150, False), ("bird", 55, False)]
)
def test_a_drone_among_others_counts_only_with_its_own_track(label, y, right):
    track = Track(label, 0.9, [Box(t, 35 + 15 * t, y, 10, 10) for t in (0, 1)], 0, FRAMES[0])
    assert follows(made_up(segments=[Segment(0, 2, "drone", 0.9)], tracks=[track]), BOXES) == right
