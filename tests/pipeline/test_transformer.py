"""The Transformer's structure, with random weights, and the scenes that it learns from."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from skyfuse.engine.context import Context
from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import ADDRESS, AGE, KIND, MEASURES, TRAVEL, Tokens
from skyfuse.pipeline.evaluation.transformer import scene_gain
from skyfuse.pipeline.fusion import training
from skyfuse.pipeline.fusion.assembly import export_fusion
from skyfuse.pipeline.fusion.network import HEADS, Fusion
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.params import StepSettings, TrainSettings
from skyfuse.pipeline.scoring.control import Added, Averaged
from skyfuse.pipeline.sequences.scenes import Composer
from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.front_ends import FeatureSettings
from stand_in import CLASSES

INFO = ModelInfo(classes=CLASSES, features=FeatureSettings(), trained_on=[])
ADDRESSES = [
    (t, source, track) for t in range(2, 60, 2) for source, track in ((0, 0), (0, 1), (1, 0))
]


def network(*attends):
    torch.manual_seed(0)
    fusion = Fusion(4, *attends)
    torch.nn.init.normal_(fusion.revise.weight, std=0.1)
    return fusion


def table():
    values = np.random.default_rng(0).normal(0, 1, (len(ADDRESSES), 4 + MEASURES))
    values[:, 4:][:, KIND] = 1, 0, 0
    return np.hstack([ADDRESSES, values]).astype(np.float32)


def log_odds(fusion, rows):
    return fusion(torch.from_numpy(rows), torch.zeros(0, fusion.state))[0].detach().numpy()


def moved_by(fusion, address):
    """The addresses whose answers depend on one token."""
    changed = table()
    changed[ADDRESSES.index(address), ADDRESS:] += 2
    moved = np.abs(log_odds(fusion, changed) - log_odds(fusion, table())).max(axis=1) > 0
    return {each for each, own in zip(ADDRESSES, moved, strict=True) if own}


def test_a_token_reaches_no_earlier_one_and_is_forgotten():
    times = {time_s for time_s, *_ in moved_by(network(), (10, 0, 0))}
    assert min(times) == 10 and 24 <= max(times) < 10 + 2 * 16


@pytest.mark.parametrize(
    ("attends", "reached"),
    [
        ([], {(0, 0)}),
        (["time", "neighbours"], {(0, 0), (0, 1)}),
        (["time", "sensors"], {(0, 0), (0, 1), (1, 0)}),
    ],
)
def test_attention_that_is_taken_away_carries_nothing(attends, reached):
    moved = moved_by(network(attends), (10, 0, 0))
    assert {each[1:] for each in moved} == reached
    assert (len(moved) == 1) == (not attends)


def test_it_treats_all_classes_alike():
    swapped, order = table(), [2, 0, 3, 1]
    swapped[:, ADDRESS : ADDRESS + 4] = swapped[:, ADDRESS:][:, order]
    expected = log_odds(network(), table())[:, order]
    assert log_odds(network(), swapped) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("at_once", "attends"), [(2, HEADS), (14, HEADS), (100, HEADS), (14, ["time"]), (14, [])]
)
def test_a_stream_of_today_gets_the_answers_that_training_computes(at_once, attends):
    runtime, rows, windows = Runtime(export_fusion(network(attends)), INFO), table(), []
    for time_s, source in dict.fromkeys(each[:2] for each in ADDRESSES):
        own, start_s = rows[(rows[:, 0] == time_s) & (rows[:, 1] == source)], 1.8e9 + time_s
        given = own[:, 2].astype(int), own[:, ADDRESS : ADDRESS + 4], own[:, ADDRESS + 4 :]
        windows.append((source, Tokens("visible", Span(start_s, start_s + 2, start_s), *given)))
    context = Context(runtime)
    found = [context.judge(windows[at : at + at_once]) for at in range(0, len(windows), at_once)]
    expected = runtime.shares(log_odds(network(attends), rows))
    assert np.vstack([each for own in found for each in own]) == pytest.approx(expected, abs=1e-4)


def test_the_control_averages_over_time_and_adds_across_sensors():
    rows = np.zeros((4, ADDRESS + 4 + MEASURES), np.float32)
    rows[:, :4] = [(0, 0, 0, 9), (20, 0, 0, 1), (22, 0, 0, 3), (22, 1, 0, 4)]
    graph = export_fusion(network())
    assert Averaged(graph, INFO).attend(rows, None)[0][:, 0].tolist() == [9, 1, 2, 4]
    added = Added(graph, INFO).attend(rows, None)[0][:, 0]
    assert added == pytest.approx([9, 1, 6, 6], abs=0.15)


@pytest.fixture
def composer():
    """A drone that is seen and heard, a bird that is only seen, and a lamp in every picture."""
    pairs = [("visible", "drone"), ("visible", "bird"), ("audio", "drone"), ("audio", "background")]
    manifest = pd.DataFrame(pairs, columns=["sensor", "label"]).assign(scene="a", event="")

    class Stored:
        def __init__(self):
            self.encoded = {"radar": SimpleNamespace(quiet=[])}

        def labelled(self, member):
            seen, label = member.sensor == "visible", manifest.label[member.recording]
            for start_s in range(0, 10, 2 if seen else 1) if member.view == "whole" else ():
                labels, measures = (
                    np.array([label, "background"][: 1 + seen]),
                    np.zeros((2, MEASURES)),
                )
                measures[:, KIND] = seen, not seen, 0
                measures[:, AGE], measures[0, TRAVEL] = seen * (start_s + 2), seen * (start_s + 1)
                evidence = np.where(labels[:, None] == ["airplane", "bird", "drone", "-"], 3.0, -6)
                given = np.arange(1 + seen), evidence, measures[: 1 + seen]
                span, looks = Span(start_s, start_s + 2, start_s), evidence if seen else None
                yield Tokens(member.sensor, span, *given, looks=looks), labels

    corpus = SimpleNamespace(classes=CLASSES, manifest=manifest)
    return Composer(corpus, {Stored(): manifest.index}, to_train=True)


def test_which_sensors_are_present_does_not_depend_on_the_class(composer):
    rng, heard = np.random.default_rng(0), {"bird": [], "drone": []}
    for sources in (dict(composer.compose(rng, 1).sources) for _ in range(900)):
        if "visible" in sources and (label := sources["visible"].labels.max(initial=0)) > 0:
            heard[composer.order[label]].append("audio" in sources)
    assert np.mean(heard["bird"]) == pytest.approx(np.mean(heard["drone"]), abs=0.1)


def test_what_never_moved_becomes_clutter_and_what_flew_in_stays_a_target(composer):
    rng, old = np.random.default_rng(0), set()
    for _ in range(200):
        if (seen := dict(composer.compose(rng).sources).get("visible")) is not None:
            own = seen.only((seen.measures[:, AGE] > 16) & (seen.flies > 0))
            old |= set(zip(own.measures[:, TRAVEL] > 0.5, own.labels > 0, strict=True))
    assert old == {(False, False), (True, True)}


def test_every_weight_learns_and_does_so_on_another_device(composer, monkeypatch):
    def summed_slopes(name, module, steps, rate, train):
        sum(train()[0] for _ in range(steps)).backward()
        return {name: each.grad for name, each in module.named_parameters()}

    monkeypatch.setattr(training, "run_steps", summed_slopes)
    given = composer, TrainSettings(steps=StepSettings(fusion=4)), np.random.default_rng(0)
    slopes = training.fit_fusion(network(), *given)
    assert [name for name, own in slopes.items() if not (own.isfinite().all() and own.any())] == []
    monkeypatch.setattr(device, "DEVICE", "meta")
    slopes = training.fit_fusion(network().to("meta"), *given)
    assert {each.device.type for each in slopes.values()} == {"meta"}


def test_a_gain_on_long_scenes_is_beyond_chance_only_if_it_holds_throughout():
    cells = [(label, fold) for label in "abcd" for fold in range(3)]
    before = pd.DataFrame(cells, columns=["label", "model"]).assign(found=8, missed=2, false=2)
    everywhere = scene_gain(before, before.assign(found=9, missed=1, false=1), 500)
    assert (everywhere["before"], everywhere["after"]) == pytest.approx((0.8, 0.9))
    once = scene_gain(before, before.assign(false=[0] + [2] * 11), 500)
    assert once["low"] < 0 < once["gain"] and everywhere["low"] > 0
