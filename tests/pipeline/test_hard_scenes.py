import numpy as np
import pytest

import skyfuse
from making import shipped_backbone
from scenery import sky
from skyfuse.engine.graph import Graph
from skyfuse.engine.updates import Sighting
from skyfuse.pipeline.evaluation.tracking import identity_counts
from skyfuse.pipeline.robustness import alterations as hard_scenes
from skyfuse.pipeline.robustness.hard_scenes import follows
from skyfuse.pipeline.robustness.reach import width_px
from skyfuse.pipeline.robustness.windows import Outcome, describe, judge
from skyfuse.pipeline.simulate.video import FPS, simulate_frames, simulate_sky
from skyfuse.read import from_array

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


def test_a_short_pass_stands_14_db_over_its_half_minute():
    rng = np.random.default_rng(0)
    whole = hard_scenes.short_pass(
        np.sin(np.arange(9000))[:, None], rng.normal(0, 5, (700, 1)), 1000, rng
    )
    levels = np.sort(whole.reshape(300, -1).std(axis=1))
    assert (levels > 0.6).sum() in (20, 21, 22)
    assert 20 * np.log10(levels[-10] / np.median(levels)) == pytest.approx(14, abs=1)


@pytest.mark.parametrize(
    ("label", "y", "right"), [("drone", 55, True), ("drone", 150, False), ("bird", 55, False)]
)
def test_a_drone_among_others_counts_only_with_its_own_track(label, y, right):
    track = Sighting(
        0, 0, label, 0.9, np.array([(t, 35 + 15 * t, y, 10, 10) for t in (0, 1)]), None
    )
    assert follows(Outcome("drone", [], [track]), BOXES) == right


def test_an_altered_recording_gets_predictions_answer():
    rng, model = np.random.default_rng(0), skyfuse.Model()
    frames = np.stack(list(simulate_frames("drone", simulate_sky(False, rng), False, 5, rng)))
    given = model.runtime.info.features.front_end("visible"), Graph(shipped_backbone())
    described = describe("", lambda: from_array(frames, FPS, "visible"), *given)
    found = judge(model.runtime, "visible", described, None)
    expected = model.predict(frames, sensor="visible", rate=FPS)
    assert found.label == expected.label
    assert found.tracks[0].boxes == pytest.approx(np.array(expected.tracks[0].boxes), abs=0.1)


def test_a_mirror_image_meets_its_target_halfway():
    frames, mirrored = hard_scenes.crossing(FRAMES, BOXES)
    assert mirrored[[0, 15], 0].tolist() == [55, 40]
    assert frames[0, 60, [40, 55, 69]] / 230 == pytest.approx([1, 0.3, 1], abs=0.1)


def test_idf1_counts_only_the_track_that_stays_longest_on_an_object():
    true = np.column_stack([np.arange(len(BOXES)) / 15, BOXES])
    keys = true[::3]
    assert identity_counts([true], [keys]) == {"idtp": 10, "idfp": 0, "idfn": 0}
    split = identity_counts([true], [keys[:7], keys[7:], keys * (1, 9, 1, 1, 1)])
    assert split == {"idtp": 7, "idfp": 13, "idfn": 3}
