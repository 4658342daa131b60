import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from skyfuse.vocabulary import SkyfuseError
from tools.compare import compare
from tools.results import figures_of, read_run
from tools.run_figures import changes, named_figures, paired

ROOT = Path(__file__).parents[2]
ANSWERS = pd.DataFrame(
    {"name": f"clip{n}", "sensor": "audio", "scene": n // 2, "fold": n // 20}
    | {"label": ["drone", "background"][n // 2 % 2], "answer": "drone"}
    for n in range(60)
)
ANSWERS["answer"] = ANSWERS.label.where(ANSWERS.fold == 0, "drone")


def report(project, before, after):
    before.to_csv(project / "plots/predictions.csv", index=False)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["add", "."], [*author, "commit", "-m", "Answers"]):
        subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True)
    after.to_csv(project / "plots/predictions.csv", index=False)
    return [" ".join(line.split()) for line in compare(project, "HEAD", "workspace")]


def test_an_easy_fold_shows_no_gain_over_all_three(project):
    lines = report(project, ANSWERS, ANSWERS[ANSWERS.fold == 0])
    assert "23 recordings are in both, of 63 and 23." in lines
    assert "Left out, as scored only before: folds audio 40." in lines
    assert "accuracy 1.000 1.000 +0.000 +0.000 to +0.000" in lines
    assert lines[-1] == "The answers are the same."


def test_a_gain_is_claimed_where_its_interval_excludes_zero_and_its_answers_are_listed(project):
    after = ANSWERS.assign(answer=ANSWERS.label)
    after.loc[0, "answer"] = "bird"
    lines = report(project, ANSWERS, after[::-1])
    accuracy = next(line for line in lines if line.startswith("accuracy"))
    assert accuracy.startswith("accuracy 0.667 0.983 +0.317") and accuracy.endswith("beyond chance")
    for line in lines:
        bounds = re.search(r"([+-][\d.]+) to ([+-][\d.]+)", line)
        excludes_zero = bool(bounds) and float(bounds[1]) * float(bounds[2]) > 0
        assert ("beyond chance" in line) == excludes_zero
    assert {"Now right: 20", "Now wrong: 1", "clip0 (drone): drone -> bird"} <= set(lines)


@pytest.mark.parametrize("sensor", ["audio", "radar", "thermal", "visible"])
def test_one_flipped_answer_in_one_fold_claims_nothing(tmp_path, sensor):
    fold = pd.read_csv(ROOT / "plots/predictions.csv").query("fold == 0")
    found = fold.query("sensor == @sensor and label == answer == 'drone'")
    fold.loc[found.index[0], "answer"] = "bird"
    (tmp_path / "plots").mkdir()
    fold.to_csv(tmp_path / "plots/predictions.csv", index=False)
    lines = list(compare(ROOT, "workspace", str(tmp_path)))
    text = "\n".join(lines)
    assert "Now wrong: 1" in lines and "Too few scenes differ for any claim: 1," in text
    assert "beyond chance" not in text
    assert max(len(line) for line in lines if str(tmp_path) not in line) <= 100


def test_named_figures_are_those_that_the_pipeline_wrote():
    figures = named_figures(read_run(ROOT, "workspace"))
    written = figures_of(ROOT, "workspace")
    for name, key in {
        "folds accuracy": "accuracy",
        "folds false drones": "drone.false_alarm_rate",
        "thermal macro F1": "by_sensor.thermal.macro_f1",
        "field sound drones found": "field.sound.drones_found.share",
    }.items():
        assert figures[name] == pytest.approx(written[key], abs=1e-4)


def test_seeds_are_averaged_and_must_agree():
    right = ANSWERS.assign(answer=ANSWERS.label)
    agreeing = changes(paired([ANSWERS] * 3, [right] * 3))
    assert list(agreeing.index) == list(named_figures(ANSWERS))
    assert agreeing.beyond_chance["folds accuracy"]
    lucky = changes(paired([ANSWERS] * 3, [right, ANSWERS, ANSWERS]))
    assert lucky.gain["folds accuracy"] == pytest.approx(1 / 9)
    assert not lucky.beyond_chance.any()


def test_runs_with_nothing_in_common_are_refused():
    with pytest.raises(SkyfuseError, match="no recording in common"):
        paired([ANSWERS[:20]], [ANSWERS[20:]])


def test_a_run_that_does_not_exist_is_named(project):
    with pytest.raises(SkyfuseError, match="nowhere has no plots/predictions"):
        list(compare(project, "nowhere", "workspace"))
