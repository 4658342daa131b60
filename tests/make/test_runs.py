import json
import shutil
from functools import partial

import pytest

from skyfuse.pipeline.download import recordings
from skyfuse.pipeline.download.fetch import DownloadError
from skyfuse.vocabulary import SkyfuseError
from tools import runs
from tools.pipeline import dvc
from tools.recipe import set_params


def figures(folder):
    return json.loads((folder / "metrics/test.json").read_text())


def test_a_mirror_feeds_the_pipeline_and_the_headline_is_printed(project, tmp_path, capfd):
    (project / "data/raw").rename(tmp_path / "mirror")
    runs.reproduce(project, tmp_path / "mirror")
    assert figures(project)["raw"] == ["clip.wav"]
    printed = capfd.readouterr().out
    assert "on real recordings" in printed
    assert "0.900" in printed


def test_without_recordings_the_demo_runs_and_replaces_nothing(project, monkeypatch, capfd):
    def fail(listing, folder):
        raise DownloadError("The server is down.")

    shutil.rmtree(project / "data/raw")
    monkeypatch.setattr(recordings, "download", fail)
    monkeypatch.setattr(runs, "simulate_corpus", partial(runs.simulate_corpus, sensors=["radar"]))
    monkeypatch.setattr(runs, "simulate_outside", partial(runs.simulate_outside, seconds=0.2))
    runs.reproduce(project, project / "no mirror")

    demo = figures(project / "build/demo")
    assert (demo["data"], demo["accuracy"]) == ("simulated", 0.5)
    assert figures(project) == {"data": "real", "accuracy": 0.9}
    assert (project / "data/catalogue.csv").read_text() == "recording,sensor\n"
    printed = capfd.readouterr().out
    assert "The server is down." in printed
    assert "on simulated recordings" in printed

    dvc(project / "build/demo", "exp", "run", "-S", "toy.accuracy=0.75")
    dvc(project / "build/demo", "metrics", "diff")
    assert ["accuracy", "0.5", "0.75", "0.25"] in [
        line.split()[1:] for line in capfd.readouterr().out.splitlines()
    ]


def test_a_misspelt_parameter_in_a_recipe_is_named(project):
    with pytest.raises(SkyfuseError, match=r"no parameter named toy\.acuracy"):
        set_params(project, {"toy.acuracy": 1})
