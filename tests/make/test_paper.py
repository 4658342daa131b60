import json
import subprocess

from tools import paper


def test_the_experiment_takes_the_recipe_and_leaves_the_default_results_alone(project):
    paper.reproduce(project, pool=4)

    figures = json.loads((project / "metrics/paper.json").read_text())
    assert figures["params"]["toy"] == {"accuracy": 0.98, "rate": 0.0001, "limit": None}
    assert figures["params"]["ingest"]["leave_out"] == ["esc10", "a b"]
    assert figures["pooling"] == figures["params"]["paper"]["pool"] == 4
    assert figures["kl"] == {"audio": {"replicated": 0.5}}
    assert figures["model"] == {"parameters": 7}
    assert figures["raw"] == ["clip.wav"]
    assert figures["cache"] == str(project / ".cache")
    assert figures["own_source"]
    status = subprocess.check_output(["git", "status", "--short"], cwd=project, text=True)
    assert status == "?? metrics/paper.json\n"


def test_each_split_is_an_experiment_on_videos_drawn_across_scenes(project, monkeypatch):
    monkeypatch.setattr(paper, "_experiment", lambda root, title, values: values)
    paper.compare_splits(project, pool=None)

    results = json.loads((project / "metrics/paper_splits.json").read_text())
    assert list(results) == ["sample", "recording", "scene"]
    for by, values in results.items():
        assert (values["split.by"], values["paper.pool"]) == (by, 10)
        assert values["ingest.across_scenes"] is True
