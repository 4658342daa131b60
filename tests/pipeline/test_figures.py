import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyfuse.pipeline.evaluation.divergence import divergence, histograms
from skyfuse.pipeline.evaluation.figures import (
    calibration_error,
    drone_rates,
    intervals,
    paired_gains,
    summary,
)
from skyfuse.pipeline.evaluation.headline import headline
from skyfuse.pipeline.scoring.calibration import best_threshold

VALUES = st.lists(st.floats(-1e3, 1e3, width=16), min_size=1, max_size=50).map(np.array)


def table(*cells):
    pairs = [(label, answer) for label, answer, count in cells for _ in range(count)]
    return pd.DataFrame(pairs, columns=["label", "answer"])


def test_the_papers_confusion_matrix_gives_the_papers_figures():
    right = {"airplane": 20, "background": 16, "bird": 34, "drone": 55, "helicopter": 32}
    cells = [(name, name, count) for name, count in right.items()]
    papers = table(*cells, ("bird", "airplane", 1), ("drone", "helicopter", 2))
    assert summary(papers) == pytest.approx(
        {
            "accuracy": 0.9812,
            "macro_recall": 0.9873,
            "macro_precision": 0.9787,
            "macro_f1": 0.9826,
            "macro_specificity": 0.9954,
            "count": 160,
        },
        abs=1e-4,
    )


def test_an_answer_outside_a_sensors_classes_is_a_miss_and_not_a_class():
    clips = table(("drone", "drone", 3), ("drone", "background", 1), ("bird", "drone", 1))
    assert summary(clips)["macro_f1"] == (0.75 + 0) / 2
    assert drone_rates(clips) == {"recall": 0.75, "false_alarm_rate": 1}


def test_calibration_error_weighs_bins_by_their_counts():
    clips = table(("a", "a", 3), ("a", "b", 1)).assign(confidence=[1.0, 0.65, 0.65, 0.65])
    assert calibration_error(clips) == pytest.approx(0.75 * (2 / 3 - 0.65))


def test_intervals_resample_scenes_and_not_clips():
    clips = table(("a", "a", 50), ("a", "b", 50), ("b", "b", 100)).assign(sensor="audio")
    by_scene = intervals(clips.assign(scene=clips.index // 50), ["a", "b"], 500)["accuracy"]
    by_clip = intervals(clips.assign(scene=clips.index), ["a", "b"], 500)["accuracy"]
    assert by_scene == {"low": 0.5, "high": 1}
    assert by_clip == pytest.approx({"low": 0.7, "high": 0.8}, abs=0.02)


def test_a_class_with_one_scene_has_an_interval_too():
    clips = table(("drone", "drone", 8), ("drone", "bird", 2)).assign(sensor="audio", scene="one")
    found = intervals(clips, ["bird", "drone"], 500)["drone_recall"]
    assert found["low"] < 0.7 and found["high"] > 0.9


@pytest.mark.parametrize("flipped", [1, 20])
def test_a_change_in_one_scene_has_intervals_around_zero(flipped):
    before = table(("drone", "drone", 20), ("bird", "bird", 20)).assign(sensor="audio")
    before["scene"] = before.label
    after = before.assign(answer=before.answer.mask(before.index < flipped, "bird"))
    gains = paired_gains(before, after, ["bird", "drone"], 500)
    assert gains["drone_recall"]["gain"] == pytest.approx(-flipped / 20)
    for name in ("accuracy", "macro_f1", "drone_recall"):
        assert gains[name]["low"] <= gains[name]["gain"] < 0 < gains[name]["high"]


@pytest.mark.parametrize(("scenes", "excludes_zero"), [(5, False), (7, True)])
def test_a_gain_excludes_zero_where_the_sign_test_does(scenes, excludes_zero):
    # Each scene has two sensors and two labels, which must not count as four scenes.
    after = pd.DataFrame(
        {"scene": scene, "sensor": sensor, "label": label, "answer": label}
        for scene in range(scenes)
        for sensor in ("thermal", "visible")
        for label in "ab"
    )
    gain = paired_gains(after.assign(answer="a"), after, ["a", "b"], 2000)["accuracy"]
    assert (gain["before"], gain["after"], gain["low"] > 0) == (0.5, 1, excludes_zero)


@given(VALUES, VALUES, st.integers(2, 60))
def test_kl_is_zero_on_equal_inputs_and_never_negative(first, second, bins):
    assert divergence(*histograms(first, np.tile(first, 3), bins)[1:], 1e-10) < 1e-12
    _, p, q = histograms(first, second, bins)
    # Pinsker's inequality, which is stricter than a bound of zero.
    assert divergence(p, q, 1e-10) >= np.abs(p - q).sum() ** 2 / 2 - 1e-6


def test_kl_has_its_textbook_value():
    expected = 0.5 * np.log(0.5 / 0.9) + 0.5 * np.log(0.5 / 0.1)
    assert divergence(np.array([0.5, 0.5]), np.array([0.9, 0.1]), 1e-10) == pytest.approx(expected)


@pytest.mark.parametrize(("false_drone", "between"), [(0.1, (0.5, 0.6)), (50, (0.8, 0.97))])
def test_the_threshold_weighs_missed_targets_against_false_alarms(false_drone, between):
    cases = [(False, 0.7, 0), (False, 0.99, 0), (True, 0.75, 0.75), (True, 0.1, 0)]
    table = pd.DataFrame(cases, columns=["empty", "flies", "as_drone"]).assign(kind="sound")
    assert between[0] <= best_threshold(table, 0.1, false_drone) <= between[1]


def test_a_sensor_with_more_recordings_has_no_more_say_in_the_threshold():
    heard = [("sound", False, 0.8, 0), ("sound", True, 0.5, 0)]
    seen = [("track", False, 0.99, 0), ("track", True, 0.85, 0)]
    tables = heard + seen, heard + 20 * seen + 9 * [("radar", False, 0.6, 0)], heard, seen
    columns = ["kind", "empty", "flies", "as_drone"]
    both, more, *alone = (best_threshold(pd.DataFrame(t, columns=columns), 1, 1) for t in tables)
    assert both == more and both not in alone


def test_a_run_of_one_fold_shares_only_that_folds_figure_with_a_run_of_all():
    table = pd.DataFrame({"name": list("abcd"), "model": ["fold0", "fold0", "fold1", "fold1"]})
    table = table.assign(sensor="audio", label="drone", answer=["drone", "bird", "drone", "drone"])
    whole, one = headline(table), headline(table[:2])
    (shared,) = whole.keys() & one.keys()
    assert shared.startswith("fold0-")
    assert whole[shared] == one[shared] == pytest.approx({"all": 2 / 3, "audio": 2 / 3})
