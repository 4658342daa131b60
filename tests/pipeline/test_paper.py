"""The paper's recipe, on simulated recordings."""

from pathlib import Path

import pytest
import torch
from ruamel.yaml import YAML

from skyfuse.pipeline.paper import steps, training
from skyfuse.pipeline.paper.evaluation import paper_size
from skyfuse.pipeline.paper.params import PaperParams, PaperSettings
from staging import in_this_process
from tools.simulated_corpus import simulate_corpus

PAPER = Path(__file__).parents[2] / "paper"
RECIPE = YAML(typ="safe").load(PAPER / "params.yaml")
SMALL = {"per_sensor": 30, "train": {"pool": 250, "epochs": 1}, "pool_for_splits": 500}
PARAMS = PaperParams.checked(RECIPE | SMALL | {"evaluate": {"resamples": 10}})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    simulate_corpus(root / "data", 3, 1, ["audio", "radar"])
    (own := root / "data" / "own" / "drone").mkdir(parents=True)
    (own / "unreadable.wav").touch()  # The recipe takes no own recordings.
    run = steps.Run(PARAMS, root / "data", root / "cache", root / "run")
    with in_this_process():
        for step in steps.STEPS.values():
            step(run)
    return run


def test_its_stages_are_the_nine_steps_and_the_comparison_of_splits():
    assert list(YAML(typ="safe").load(PAPER / "dvc.yaml")["stages"]) == [*steps.STEPS, "splits"]


def test_most_test_samples_have_a_copy_in_training_and_kl_sets_samples_against_decibels(run):
    figures = steps.figures_of(run)
    assert (figures["count"], figures["pooling"], figures["data"]) == (12, 250, "simulated")
    assert figures["test_samples_with_a_copy_in_training"] > 0
    assert figures["kl"]["audio"]["replicated"] < 0.1 < 2 < figures["kl"]["audio"]["processed"]


def test_only_the_split_by_sample_leaks(run):
    with in_this_process():
        figures = steps.compare_splits(PARAMS, run.data, run.cache)
    leaks = {by: own["test_samples_with_a_copy_in_training"] > 0 for by, own in figures.items()}
    assert leaks == {"sample": True, "recording": False, "scene": False}
    assert (figures["scene"]["count"], figures["scene"]["pooling"]) == (60, 500)


def test_its_training_resumes_to_the_same_model(run, tmp_path, monkeypatch):
    def train(epochs, folder):
        settings = PaperSettings(pool=250, epochs=epochs)
        given = run.corpus, run.store("inputs"), settings, 0, "random"
        return training.train_paper(*given, tmp_path / folder)

    unbroken, _ = train(3, "unbroken"), train(2, "resumed")
    epochs, run_epoch = [], training._epoch
    monkeypatch.setattr(training, "_epoch", lambda *given: epochs.append(1) or run_epoch(*given))
    assert train(3, "resumed") == unbroken
    assert len(epochs) == 1
    both = (torch.load(tmp_path / name / "random.pt") for name in ("unbroken", "resumed"))
    torch.testing.assert_close(*both)


def test_its_network_is_counted_with_its_attention():
    size = paper_size(5, pool=1)
    assert size["parameters"] == 1_747_205
    per_layer = 1000 * (4 * 256 * 256 + 2 * 256 * 1024) + 2 * 1000 * 1000 * 256
    assert size["gflops"] == pytest.approx(2 * (2 * per_layer + 1000 * 128 * 256) / 1e9, rel=1e-3)
