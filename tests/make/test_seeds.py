import json

import pytest

from skyfuse.vocabulary import SkyfuseError
from tools import seeds
from tools.recipe import parse_values, set_params


def test_a_change_is_paired_with_its_baseline_seed_by_seed_and_no_run_is_repeated(project):
    """The toy's accuracy rises by 0.01 with each seed."""
    set_params(project, {"toy.accuracy": 0.5})
    lines = [" ".join(line.split()) for line in seeds.compare_seeds(project, "HEAD", {}, 2)]
    assert "folds accuracy 0.905 ± 0.007 0.505 ± 0.007 -0.400 ± 0.000" in lines
    assert any(line.startswith("accuracy 0.905 0.505") and "beyond" in line for line in lines)

    runs = {path: path.stat().st_mtime_ns for path in (project / seeds.RESULTS).iterdir()}
    seeds.record_spread(project, 2)
    assert len(runs) == 4
    assert {path: path.stat().st_mtime_ns for path in (project / seeds.RESULTS).iterdir()} == runs
    spread = json.loads((project / "metrics/seeds.json").read_text())["figures"]
    assert spread == {"accuracy": {"mean": 0.505, "sd": 0.0071, "by_seed": [0.5, 0.51]}}


def test_a_run_has_the_own_recordings_and_is_made_again_when_they_change(project):
    first = seeds.run_seed(project, "HEAD", {"seed": 0})
    (project / "data/own/new.wav").write_text("sound")
    second = seeds.run_seed(project, "HEAD", {"seed": 0})
    assert second != first
    assert "new.wav" in json.loads((project / second / "metrics/test.json").read_text())["own"]


def test_parameters_are_read_as_dvc_reads_them():
    assert parse_values(["a.b=1e-4", "c=null", "d=mlp"]) == {"a.b": 1e-4, "c": None, "d": "mlp"}
    with pytest.raises(SkyfuseError, match="NAME=VALUE"):
        parse_values(["a.b"])
