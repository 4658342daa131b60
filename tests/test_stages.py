"""The real stages under real DVC, on a tiny simulated corpus.

The tests share one clone, and put it back as it was, since each run of the pipeline is costly.
"""

import json
import re
import shutil
import signal
import subprocess
import sys
from os import killpg
from pathlib import Path

import dvc.api as stored
import pandas as pd
import pytest

import skyfuse
from skyfuse.files import file_digest
from staging import TINY
from tools.pipeline import commit_all, environment, scratch_copy, start_repository
from tools.recipe import set_params
from tools.simulated_corpus import simulate_corpus, simulate_outside
from watching import until

ROOT = Path(__file__).parents[1]
NINE = "ingest replicate extract normalize fuse split train evaluate kl_report".split()  # noqa: SIM905
CAMERA = {
    "extract@camera",
    "normalize@camera",
    "compose",
    "pretrain_backbone",
    "embed",
    "train@camera",
}


def call(root, *command, fails=False):
    # Nothing but PATH is set, as for someone who has only activated the environment.
    env = {"PATH": environment(root)["PATH"], "HOME": str(root.parent)}
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr * fails


def dvc(root, *arguments, fails=False):
    return call(root, sys.executable, "-m", "dvc", *arguments, fails=fails)


def ran(output):
    return re.findall(r"Running stage '([\w@]+)'", output)


def stale(root):
    found = json.loads(dvc(root, "status", "--json"))
    return {name for name in found if ":" not in name}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A fresh clone has no data/raw, but there is a mirror beside it."""
    root = scratch_copy(ROOT, tmp_path_factory.mktemp("pipeline") / "project", TINY)
    start_repository(ROOT, root)
    shutil.copyfile(ROOT / "data/own/README.md", root / "data/own/README.md")
    simulate_corpus(root / "data", clips=1, seconds=2, labels=["background", "bird", "drone"])
    simulate_outside(root / "data", seconds=2)
    (root.parent / "shared").mkdir()
    (root / "data" / "raw").rename(root.parent / "shared" / "data")
    output = dvc(root, "repro")
    commit_all(root, "Run the pipeline")
    return root, output


@pytest.fixture
def project(first_run):
    root, _ = first_run
    yield root
    call(root, "git", "checkout", "--", ".")
    dvc(root, "checkout", "--force")


def test_every_stage_runs_once_and_reports_what_is_simulated(first_run):
    root, output = first_run
    names = dict.fromkeys(stage.partition("@")[0] for stage in ran(output))
    assert [name for name in names if name in NINE] == NINE
    costs = json.loads((root / "metrics" / "stages.json").read_text())
    assert list(costs) == [stage.replace("_radar", "@radar") for stage in ran(output)]
    assert min(each["peak_mb"] for each in costs.values()) > 20
    assert ran(dvc(root, "repro")) == []
    figures = json.loads((root / "metrics" / "test.json").read_text())
    assert figures["data"] == "simulated"
    counts = {sensor: each["count"] for sensor, each in figures["by_sensor"].items()}
    assert counts == {"audio": 6, "radar": 6, "thermal": 6, "visible": 6}
    assert figures["test_samples_with_a_copy_in_training"] == 0
    assert "composed" in figures["fused"]["events"]
    assert figures["outside"]["visible"]["empty_alarming"]["of"] == 3
    assert (figures["count"], figures["with_outside"]["count"]) == (24, 27)
    field = json.loads((root / "metrics" / "field.json").read_text())
    assert (field["data"], field["count"], field["video"]["flyers_named"]["of"]) == (
        "simulated",
        4,
        1,
    )
    robustness = json.loads((root / "metrics" / "robustness.json").read_text())
    assert robustness["conditions"] == "simulated"
    assert robustness["hard_scenes"]["audio"]["unaltered"]["of"] == 3
    assert robustness["reach"]["audio"]["cut_at_4_khz"]["of"] == 3
    assert call(root, "git", "ls-files", "plots/field*") == "plots/field.csv\n"
    assert (root / "plots" / "field_mistakes.png").exists()
    assert len(json.loads(dvc(root, "plots", "show", "--json"))["data"]) == 12


def test_evaluation_scores_what_prediction_would_answer(first_run):
    root, _ = first_run
    table = pd.read_csv(root / "plots" / "predictions.csv").query("fold == 1 and label == 'drone'")
    model = skyfuse.Model(root / "artifacts" / "models" / "fold1.onnx")
    assert len(table) == 4
    for row in table.to_dict("records"):
        (path,) = (root / "data" / "raw").glob(f"{row['name']}.*")
        scored = {name: row[f"p_{name}"] for name in model.classes}
        found = model.predict(path)
        assert (found.label, found.probabilities) == (
            row["answer"],
            pytest.approx(scored, abs=0.01),
        )


def test_the_main_figures_fit_a_terminal(first_run):
    table = dvc(first_run[0], "metrics", "show").rstrip().splitlines()
    assert table[0].split() == ["Path", "all", "audio", "radar", "thermal", "visible"]
    assert len(table) <= 24 and max(map(len, table)) <= 100


def test_a_push_sends_no_radar_and_a_second_clone_trains_nothing_else(project, tmp_path):
    remote, clone = tmp_path / "remote", project.with_name("clone")
    dvc(project, "remote", "add", "--default", "shared", str(remote))
    dvc(project, "push", "--run-cache")
    sent = {file_digest(path) for path in remote.rglob("*") if path.is_file()}
    # Of the files that hold radar rows, only those of simulated ones are sent.
    rows = [p for p in project.glob("artifacts/*/radar/**/*.np?") if "simulated" not in p.parts]
    rows = [path for path in rows if "backdrop" not in path.name]  # Zeros, as for any sound.
    assert len(rows) > 20 and not sent & set(map(file_digest, rows))
    assert file_digest(project / "artifacts/corpus/audio/real/sound.envelopes.npy") in sent

    call(tmp_path, "git", "clone", str(project), str(clone))
    for file in ("config", "config.local"):
        shutil.copyfile(project / ".dvc" / file, clone / ".dvc" / file)
    dvc(clone, "pull")
    again = ["download", "extract_radar", "normalize_radar", "split", "train_radar", "calibrate"]
    assert ran(dvc(clone, "repro")) == again
    assert skyfuse.Model(clone / "artifacts" / "release" / "model.onnx").classes[0] == "airplane"


def test_an_experiment_in_a_copy_reads_the_workspaces_own_recordings(project):
    added = project / "data" / "own" / "drone" / "roof"
    added.mkdir(parents=True)
    (added / "trace.txt").write_text("\n".join(str(step**2 % 71) for step in range(1000)))
    try:
        dvc(project, "exp", "run", "--temp", "--name", "own", "ingest")
        assert "own/drone/roof/trace" in stored.read("artifacts/manifest.csv", str(project), "own")
        assert (added / "trace.txt").exists()
    finally:
        shutil.rmtree(added.parent)


def test_an_experiment_with_other_bins_runs_only_the_kl_report(project):
    assert ran(dvc(project, "exp", "run", "-S", "kl.bins=7")) == ["kl_report"]
    changes = json.loads(dvc(project, "metrics", "diff", "--json"))
    assert all(name.startswith("metrics/kl/") for name in changes)
    assert changes["metrics/kl/processed.json"]["audio"]["diff"] < 0


def test_a_killed_run_is_finished_later_with_the_same_models(project):
    encoders = project / "artifacts" / "encoders" / "radar"
    before = {path: path.read_bytes() for path in encoders.rglob("*.*")}
    command = [sys.executable, "-m", "dvc", "repro", "--force", "--single-item", "train_radar"]
    env = environment(project / ".cache")
    with subprocess.Popen(command, cwd=project, env=env, start_new_session=True) as run:
        until(lambda: run.poll() is not None or list(project.glob(".cache/training/*/fold0.csv")))
        killpg(run.pid, signal.SIGKILL)
    assert ran(dvc(project, "repro", "train_radar")) == ["train_radar"]
    assert {path: path.read_bytes() for path in encoders.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("pipeline/fusion/network.py", {"train_fusion"}),
        ("pipeline/encoders/audio/networks/harmonics.py", {"pretrain_sound", "train@audio"}),
        ("pipeline/encoders/camera/class_head.py", {"train@camera"}),
        ("pipeline/backbone/network.py", {"pretrain_backbone"}),
        ("pipeline/plots/charts.py", {"report", "kl_report", "robustness", "field"}),
    ],
)
def test_an_edit_makes_only_the_stages_that_use_it_stale(project, file, expected):
    assert stale_after(project, file) == expected


def test_the_decision_rule_trains_nothing_and_sounds_front_end_runs_no_camera_stage(project):
    found = stale_after(project, "engine/decision.py")
    assert "calibrate" in found and not any("train" in stage for stage in found)
    found = stale_after(project, "sensors/sound/features.py")
    assert "extract@audio" in found and not found & CAMERA


def stale_after(project, file):
    with (project / "src" / "skyfuse" / file).open("a") as edited:
        edited.write("# An edit.\n")
    return stale(project)


def test_a_parameter_swaps_an_encoder_and_no_other(project):
    set_params(project, {"train.encoders.audio": "mlp"})
    assert stale(project) == {"pretrain_sound", "train@audio"}


def test_a_misspelt_parameter_stops_the_run_by_name(project):
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("bins:", "bnis:"))
    assert "kl.bnis: no such parameter" in dvc(project, "repro", fails=True)
