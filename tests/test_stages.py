"""The real stages under real DVC, on a tiny simulated corpus.

The tests share one clone, and put it back as it was, since each run of the pipeline is costly.
"""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from os import killpg
from pathlib import Path

import pandas as pd
import pytest

import skyfuse
from tools.pipeline import environment, scratch_copy
from tools.recipe import flatten, set_params
from tools.simulated_corpus import simulate_corpus, simulate_outside

ROOT = Path(__file__).parents[1]
NINE = "ingest replicate extract normalize fuse split train evaluate kl_report".split()  # noqa: SIM905
OTHERS = ["calibrate", "compose", "field", "pretrain", "release", "robustness", "simulate"]
TINY = {
    "simulate.sound": 14,
    "simulate.radar": 8,
    "pretrain.backbone": None,
    "pretrain.portraits": 100,
    "pretrain.steps.backbone": 2,
    "pretrain.steps.sound": 2,
    "compose.scenes": 8,
    "fuse.for_training": 30,
    "fuse.for_scoring": 1,
    "train.batch": 8,
    **{f"train.steps.{part}": 4 for part in ("detector", "track", "sound", "radar", "fusion")},
    "evaluate.resamples": 10,
    "robustness.clips_per_class": 1,
    "robustness.drones": 1,
}
AUTHOR = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def call(root, *command, fails=False):
    done = subprocess.run(
        command, cwd=root, env=environment(root / ".cache"), capture_output=True, text=True
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr * fails


def dvc(root, *arguments, fails=False):
    return call(root, sys.executable, "-m", "dvc", *arguments, fails=fails)


def ran(output):
    return re.findall(r"Running stage '(\w+)'", output)


def stale(root):
    return set(json.loads(dvc(root, "status", "--json")))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    root = scratch_copy(ROOT, tmp_path_factory.mktemp("pipeline"), TINY)
    (root / ".dvc" / "config.local").write_text("[core]\n    site_cache_dir = tmp/site\n")
    for file in (".gitignore", ".dvc/.gitignore", "data/own/README.md"):
        shutil.copyfile(ROOT / file, root / file)
    simulate_corpus(root / "data", clips=1, seconds=2, labels=["background", "bird", "drone"])
    simulate_outside(root / "data", seconds=2)
    call(root, "git", "init")
    output = dvc(root, "repro")
    call(root, "git", "add", ".")
    call(root, "git", *AUTHOR, "commit", "-m", "Run the pipeline")
    return root, output


@pytest.fixture
def project(first_run):
    root, _ = first_run
    yield root
    call(root, "git", "checkout", "--", ".")
    dvc(root, "checkout", "--force")


def test_every_stage_runs_once_and_reports_what_is_simulated(first_run):
    root, output = first_run
    assert [stage for stage in ran(output) if stage in NINE] == NINE
    assert sorted(set(ran(output)) - set(NINE)) == OTHERS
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


def shown(root):
    files = json.loads(dvc(root, "metrics", "show", "--json"))[""]["data"].values()
    return {name: value for file in files for name, value in flatten(file["data"]).items()}


def test_few_figures_are_shown_and_one_fold_is_compared_only_with_itself(project):
    before = shown(project)
    assert 20 <= len(before) <= 30
    dvc(project, "exp", "run", "-S", "split.only_fold=0")
    after = shown(project)
    shared = {name: after[name] for name in after.keys() & before.keys()}
    assert shared == {name: before[name] for name in shared}
    assert [name[:5] for name in shared if "-" in name] == ["fold0"]


def test_a_second_clone_reruns_nothing_after_a_pull(project, tmp_path):
    remote, clone = tmp_path / "remote", tmp_path / "clone"
    dvc(project, "remote", "add", "--default", "shared", str(remote))
    dvc(project, "push")
    call(tmp_path, "git", "clone", str(project), str(clone))
    for file in ("config", "config.local"):
        shutil.copyfile(project / ".dvc" / file, clone / ".dvc" / file)
    (clone / "data" / "raw").symlink_to(project / "data" / "raw")
    dvc(clone, "pull")
    assert ran(dvc(clone, "repro")) == []
    assert skyfuse.Model(clone / "artifacts" / "release" / "model.onnx").classes[0] == "airplane"


def test_an_experiment_with_other_bins_runs_only_the_kl_report(project):
    assert ran(dvc(project, "exp", "run", "-S", "kl.bins=7")) == ["kl_report"]
    changes = json.loads(dvc(project, "metrics", "diff", "--json"))
    assert list(changes) == ["metrics/kl.json"]
    assert changes["metrics/kl.json"]["audio.processed"]["diff"] < 0


def test_a_training_parameter_reruns_training_and_what_follows(project):
    set_params(project, {"train.learning_rate": 0.02})
    assert ran(dvc(project, "repro", "train", "kl_report")) == ["train"]
    assert stale(project) == {"calibrate", "evaluate"}


def test_a_killed_run_is_finished_later_with_identical_metrics(project):
    tracked = [project / "metrics" / name for name in ("test.json", "kl.json")]
    before = [path.read_bytes() for path in tracked]
    command = [sys.executable, "-m", "dvc", "repro", "--force", "--single-item", "train"]
    env = environment(project / ".cache")
    with subprocess.Popen(command, cwd=project, env=env, start_new_session=True) as run:
        while run.poll() is None and not list(project.glob(".cache/training/*/fold0.csv")):
            time.sleep(0.02)
        killpg(run.pid, signal.SIGKILL)
    assert "train" in stale(project)
    stages = ["train", "calibrate", "evaluate", "kl_report"]
    forced = dvc(project, "repro", "--force", "--single-item", *stages)
    assert ran(forced) == stages
    assert [path.read_bytes() for path in tracked] == before


def test_only_the_recordings_affected_are_extracted_again(project):
    set_params(project, {"extract.sensors.radar.trend_degree": 2})
    assert "Extracting 6 of 27" in dvc(project, "repro", "extract")
    added = project / "data" / "own" / "drone" / "roof"
    added.mkdir(parents=True)
    (added / "trace.txt").write_text("\n".join(str(step**2 % 71) for step in range(1000)))
    try:
        assert "Extracting 1 of 28" in dvc(project, "repro", "extract")
        added = added.parent.rename(added.parent.with_name("bird")) / "roof"
        assert "Extracting 0 of 28" in dvc(project, "repro", "extract")
    finally:
        shutil.rmtree(added.parent)


@pytest.mark.parametrize(
    ("file", "first", "untouched"),
    [
        ("src/skyfuse/pipeline/networks/fusion.py", "train", "extract"),
        ("src/skyfuse/sensors/video/spots.py", "extract", "ingest"),
        ("src/skyfuse/engine/presence.py", "calibrate", "train"),
        ("src/skyfuse/pipeline/plots/charts.py", "evaluate", "train"),
        ("requirements/network/pins.txt", "train", "extract"),
        ("requirements/plots/pins.txt", "evaluate", "train"),
    ],
)
def test_an_edit_makes_only_the_stages_that_use_it_stale(project, file, first, untouched):
    with (project / file).open("a") as edited:
        edited.write("# An edit.\n")
    found = stale(project)
    assert first in found and untouched not in found


def test_a_misspelt_parameter_stops_the_run_by_name(project):
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("bins:", "bnis:"))
    assert "kl.bnis: no such parameter" in dvc(project, "repro", fails=True)
