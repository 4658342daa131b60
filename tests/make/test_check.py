import json
from contextlib import nullcontext
from pathlib import Path

import pytest

from skyfuse.vocabulary import SkyfuseError
from tools.check import check, regressions
from tools.recipe import read_recipe, set_params


@pytest.mark.parametrize(
    ("key", "now", "fails"),
    [
        ("macro_f1", 0.9, False),
        ("macro_f1", 0.48, False),
        ("macro_f1", 0.47, True),
        ("macro_f1", None, True),
        ("macro_f1", float("nan"), True),
        ("drone.false_alarm_rate", 0.1, False),
        ("drone.false_alarm_rate", 0.53, True),
        ("calibration_error", 0.53, True),
        ("field.video.empty_alarming.count", 1, True),
        ("field.sound.false_drone_segments.segments", 1, True),
        ("field.video.flyers_named.count", 1, False),
    ],
)
def test_a_figure_regresses_only_past_its_tolerance_and_the_wrong_way(key, now, fails):
    assert regressions({key: 0.5}, {key: now}, {key: 0.02}) == [key] * fails


def test_check_passes_on_a_fresh_run_with_its_own_source_and_cache(project, monkeypatch):
    monkeypatch.setenv("SKYFUSE_CACHE", str(project / "warm"))
    check(project)
    fresh = json.loads((project / "build/check/metrics/test.json").read_text())
    assert fresh["own_source"]
    assert fresh["raw"] == ["clip.wav"]
    assert not fresh["cache"].startswith(str(project))


def test_check_fails_against_head_whatever_the_working_metrics_say(project):
    set_params(project, {"toy.accuracy": 0.8})
    (project / "metrics/test.json").write_text('{"data": "real", "accuracy": 0.8}')
    with pytest.raises(SkyfuseError, match="Worse than at HEAD: accuracy"):
        check(project)


@pytest.mark.parametrize(
    ("old", "new", "worse"),
    [
        ("b,drone,drone", "b,drone,bird", "drones_found"),
        ("c,background,background", "c,background,bird", "empty_alarming"),
        ("b,audio,b,drone,drone,1,10,0.9\n", "", None),
    ],
)
def test_check_guards_the_field_figures_on_the_recordings_that_are_left(project, old, new, worse):
    guarded = "field: {sound: {drones_found: {count: 0}, empty_alarming: {count: 0}}}"
    (project / "recipes/tolerances.yaml").write_text(guarded)
    answers = project / "recipes/field.csv"
    answers.write_text(answers.read_text().replace(old, new))
    with (
        pytest.raises(SkyfuseError, match=f"HEAD: field.sound.{worse}.count\\.")
        if worse
        else nullcontext()
    ):
        check(project)
    assert (project / "build/check/plots/field.csv").read_text() == answers.read_text()


def test_check_refuses_simulated_recordings(project):
    (project / "data/raw/SIMULATED.txt").touch()
    with pytest.raises(SkyfuseError, match="needs the real ones"):
        check(project)


@pytest.mark.parametrize(
    ("tolerances", "message"),
    [("", "names no figure"), ("acuracy: 0.1", "no figure named acuracy"), ("accuracy: 5", "0 to")],
)
def test_tolerances_that_would_check_nothing_are_refused(project, tolerances, message):
    (project / "recipes/tolerances.yaml").write_text(tolerances)
    with pytest.raises(SkyfuseError, match=message):
        check(project)


def test_no_tolerance_is_so_tight_that_another_seed_would_fail_it():
    root = Path(__file__).parents[2]
    spread = json.loads((root / "metrics/seeds.json").read_text())["figures"]
    tolerances = read_recipe(root, "tolerances")
    assert [name for name, each in tolerances.items() if each < 4 * spread[name]["sd"]] == []
