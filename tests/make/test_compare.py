import subprocess

import pandas as pd
import pytest

from skyfuse.vocabulary import SkyfuseError
from tools.compare import compare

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
    assert "Folds: 20 recordings in both, of 60 and 20" in lines
    assert "all (20) accuracy 1.000 1.000 +0.000 +0.000 to +0.000" in lines


def test_a_gain_has_a_paired_interval_and_its_answers_are_listed(project):
    after = ANSWERS.assign(answer=ANSWERS.label)
    after.loc[0, "answer"] = "bird"
    lines = report(project, ANSWERS, after[::-1])
    (accuracy,) = [line.split() for line in lines if line.startswith("all (60)")]
    assert accuracy[3:6] == ["0.667", "0.983", "+0.317"] and accuracy[-1] == "chance"
    assert 0.15 < float(accuracy[6]) < 0.317 < float(accuracy[8]) < 0.5
    assert {"Now right: 20", "Now wrong: 1", "clip0 (drone): drone -> bird"} <= set(lines)


def test_a_run_that_does_not_exist_is_named(project):
    with pytest.raises(SkyfuseError, match="nowhere has no plots/predictions"):
        list(compare(project, "nowhere", "workspace"))
