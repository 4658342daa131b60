import io
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from skyfuse.vocabulary import SkyfuseError
from tools.__main__ import commands
from tools.compare import compare
from tools.results import read_run
from tools.run_figures import named_figures
from tools.score import read_detector, score, to_answer

ROOT = Path(__file__).parents[2]
CATALOGUE = """\
recording,sensor,label,scene,fold
ir/DRONE_1,thermal,drone,a,0
ir/DRONE_2,thermal,drone,b,1
ir/BIRD_1,thermal,bird,a,0
ir/twin,thermal,airplane,b,1
mic/twin,audio,background,c,0
radar/angle_22,radar,bird,d,0
radar/angle_22.5,radar,drone,e,1
"""
OUTSIDE = """\
path,use,sensor,label,scene,fold
outside/field/hum.opus,field,audio,drone,f,
outside/backdrop/wall.jpg,backdrop,visible,background,g,0
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/catalogue.csv").write_text(CATALOGUE)
    (tmp_path / "data/outside.csv").write_text(OUTSIDE)
    return tmp_path


def answers(root, *rows, heading="name,answer,confidence"):
    (root / "answers.csv").write_text("\n".join([heading, *rows]))
    return root / "answers.csv"


def squeezed(lines):
    return [" ".join(line.split()) for line in lines]


def test_our_own_answers_score_as_the_pipeline_scored_them(tmp_path):
    ours = read_run(ROOT, "workspace")
    sheet = pd.read_csv(io.StringIO(to_answer(ROOT)))
    sheet["answer"] = sheet.name.map(ours.set_index("name").answer)
    sheet.assign(label="drone", fold=0, scene="one").to_csv(tmp_path / "ours.csv", index=False)
    list(score(ROOT, tmp_path / "ours.csv", tmp_path / "out"))
    assert named_figures(read_run(tmp_path, "out")) == named_figures(ours)
    for run in ("out", "ours.csv"):
        lines = list(compare(ROOT, "workspace", str(tmp_path / run)))
        assert lines[-1] == "The answers are the same."


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("ir/DRONE_1.mp4", "ir/DRONE_1"),
        ("drone_1", "ir/DRONE_1"),
        ("C:\\data\\raw\\mic\\twin.WAV", "mic/twin"),
        ("./clips/hum.opus", "outside/field/hum"),
        ("angle_22.5", "radar/angle_22.5"),
        ("angle_22.5.txt", "radar/angle_22.5"),
        ("angle_22.txt", "radar/angle_22"),
    ],
)
def test_a_recording_is_found_by_any_of_its_names(root, name, recording):
    table, _ = read_detector(root, answers(root, f"{name},Birds"))
    assert table[~table.missing][["name", "answer"]].values.tolist() == [[recording, "bird"]]


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("twin.wav,drone", "could be ir/twin or mic/twin"),
        ("BIRD_11,drone", "did you mean ir/BIRD_1"),
        ("angle_22.7,drone", "not in the folds or the field"),
        ("wall.jpg,drone", "not in the folds or the field"),
        ("BIRD_1,kite", "unknown answer 'kite'"),
        ("BIRD_1,bird,93", "confidence '93' is not from 0 to 1"),
        ("DRONE_1.mp4,bird", "is bird here, but drone in an earlier row"),
        (",bird", "no name"),
    ],
)
def test_a_faulty_row_is_named(root, row, fault):
    with pytest.raises(SkyfuseError, match=f"row 3: .*{fault}"):
        read_detector(root, answers(root, "DRONE_1,drone", row))


def test_a_file_without_answers_is_refused(root):
    with pytest.raises(SkyfuseError, match="nothing under `answer`"):
        read_detector(root, answers(root, "DRONE_1,drone,1", heading="name,class,confidence"))


def test_a_spreadsheets_file_with_a_repeated_row_is_read(root):
    text = "Results\r\nName;Answer;Confidence\r\nhum;UAV;0,75\r\nhum;drone;0,75\r\n;;\r\n"
    (root / "answers.csv").write_bytes((text + "BIRD_1;drone;60%\r\n").encode("utf-8-sig"))
    lines = squeezed(score(root, root / "answers.csv", None, "skip"))
    assert "field sound 1 0 1.000 1.000 1.000 0.000 0.250" in lines
    assert "thermal 1 0 0.000 0.000 - - 0.600" in lines


@pytest.mark.parametrize(
    ("missing", "figures", "note"),
    [
        ("wrong", "4 2 0.500 0.500 0.500 0.500", "as wrong (see --missing): folds thermal 2."),
        ("background", "4 2 0.500 0.556 0.500 0.000", "(see --missing): folds thermal 2."),
        ("skip", "2 0 1.000 1.000 1.000 0.000", "folds radar 2, folds thermal 2."),
    ],
)
def test_missing_answers_are_counted_and_told(root, missing, figures, note):
    lines = squeezed(score(root, answers(root, "DRONE_1,drone", "BIRD_1,bird"), None, missing))
    assert f"thermal {figures}" in lines and any(line.endswith(note) for line in lines)
    assert "Missing, left out: field audio 1, folds audio 1, folds radar 2" in " ".join(lines)


def test_a_comparison_tells_of_missing_answers(root):
    list(score(root, answers(root, "DRONE_1,drone", "DRONE_2,drone"), root / "both"))
    answers(root, "DRONE_1,drone")
    lines = squeezed(compare(root, "both", "answers.csv"))
    assert "ir/DRONE_2 (drone): drone -> no answer" in lines
    assert "Scored after with the answer missing: folds thermal 3." in lines


def test_a_detector_of_drones_alone_is_compared_on_that(root):
    drones = ["DRONE_1,drone", "DRONE_2,drone"]
    list(score(root, answers(root, *drones, "BIRD_1,airplane", "ir/twin,bird"), root / "ours"))
    theirs = answers(root, *drones, "BIRD_1,No_Drone", "ir/twin,non-drone")
    assert "thermal 4 0 1.000 1.000 1.000 0.000" in squeezed(score(root, theirs, root / "theirs"))
    assert "accuracy 1.000 1.000 +0.000 +0.000 to +0.000" in squeezed(
        compare(root, "ours", "theirs")
    )


def test_the_command_skips_unknown_recordings_when_asked(root, monkeypatch):
    monkeypatch.chdir(root)
    answers(root, "hum,drone", "wall,drone")
    result = CliRunner().invoke(commands, ["score", "answers.csv", "--skip-unknown", "--out", "x"])
    assert "not in the folds or the field: 1." in result.output
    assert read_run(root, "x").name.tolist() == ["outside/field/hum"]


def test_a_run_of_the_pipeline_is_not_overwritten(root):
    (root / "metrics").mkdir()
    with pytest.raises(SkyfuseError, match="holds a run of the pipeline"):
        list(score(root, answers(root, "hum,drone"), root))
    assert not (root / "plots").exists()
