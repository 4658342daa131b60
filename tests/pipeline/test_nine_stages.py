"""Each of the paper's nine stages does what its name says, in the default pipeline."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from onnx import load, numpy_helper

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.encoded import Encoded
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.corpus.tables import read_table, write_table
from skyfuse.pipeline.encoders.common.training import Sources
from skyfuse.sensors.sound.features import CENTRES_HZ
from skyfuse.vocabulary import SkyfuseError
from staging import by_sensor, run_stages

CLASSES = ["background", "balloon", "drone"]
SMALL = {f"train.encoders.{group}": "mlp" for group in ("camera", "audio", "radar")}
SMALL |= {"split.only_fold": 0}


def sounds(site, stage):
    return np.array(Store(site / "artifacts" / stage / "audio").fields("sound")["spectrogram"])


def test_ingest_lists_each_recording_with_its_scene_and_names_a_broken_one(site):
    manifest = read_manifest(site / "artifacts/manifest.csv")
    assert len(manifest) == 24
    assert (manifest.groupby("scene").fold.nunique() == 1).all()
    (site / "data/own/drone/gate/1.wav").write_text("not a sound")
    with pytest.raises(SkyfuseError, match=r"gate/1\.wav"):
        run_stages(site, "ingest")


@pytest.mark.parametrize(
    ("values", "shares"),
    [
        ({}, [4, 1, 1]),
        ({"replicate.background_sounds": 1}, [1, 1, 1]),
        ({"replicate.balance": False}, [3, 1, 3]),
    ],
)
def test_replicate_sets_how_often_training_draws_each_class(site, values, shares):
    values = values | {"ingest.validation_share": 0}
    run_stages(site, "ingest", "replicate", "fuse", "split", values=values)
    folder = site / "artifacts" / "corpus"
    stores = (Store(folder / "audio" / name) for name in ("real", "simulated"))
    sources = Sources(Corpus.read(CLASSES, folder / "tables"), "audio", *stores)
    material = sources.material("release", "train")
    examples = sources.examples(material._replace(allowed=material.allowed[:0]), augment=False)
    rng = np.random.default_rng(0)
    drawn = pd.Series(np.concatenate([examples.draw(100, rng)[1] for _ in range(20)]))
    found = drawn.value_counts(normalize=True)[CLASSES].to_numpy()
    assert found == pytest.approx(np.divide(shares, sum(shares)), abs=0.035)


def test_extract_finds_a_whistles_pitch(prepared_site):
    manifest = read_manifest(prepared_site / "artifacts/manifest.csv")
    owners = Store(prepared_site / "artifacts/features/audio").owners()
    whistles = sounds(prepared_site, "features")[owners.recording.map(manifest.label) == "balloon"]
    pitches = CENTRES_HZ[whistles.mean(axis=1).argmax(axis=1)]
    assert pitches == pytest.approx([1.95 * 8000 / (2 * np.pi)] * 3, rel=0.03)


def test_normalize_takes_out_the_gain_and_runs_no_network(site):
    before, path = (
        sounds(site, "normalized"),
        site / "artifacts/features/audio/sound.spectrogram.npy",
    )
    np.save(path, np.load(path) * 1000)
    (site / "artifacts/backbone.onnx").unlink()
    run_stages(site, *by_sensor("normalize"))
    assert sounds(site, "normalized") == pytest.approx(before, abs=0.01)
    assert np.exp(before, dtype=float).mean(axis=(1, 2)) == pytest.approx(1, abs=0.01)


def test_fuse_groups_recordings_into_events_and_the_transformer_learns_from_other_encoders(site):
    events = read_table(site / "artifacts/events.csv")
    assert events[events.kind == "declared"].groupby("event").sensor.nunique().tolist() == [2] * 3
    run_stages(site, "pretrain_sound", "split", *by_sensor("train"), values=SMALL)

    def revision(forgetful):
        """After one model's encoder has lost its opinions."""
        folder = site / "artifacts/encoders/audio/tokens"
        if forgetful:
            own = Encoded.read(folder, forgetful)
            own._replace(log_odds=0 * own.log_odds).write(folder, forgetful)
        run_stages(site, "train_fusion")
        weights = load(site / "artifacts/networks/fold0.onnx").graph.initializer
        (found,) = (each for each in weights if each.name == "network.fusion.revise.weight")
        return numpy_helper.to_array(found).tolist()

    assert revision(None) == revision("fold0") != revision("inner-1")


def test_split_keeps_a_scene_on_one_side_and_fails_on_a_leak(site):
    corpus = Corpus.read(CLASSES, site / "artifacts/corpus/tables")
    seen, tested = (corpus.manifest.scene[corpus.recordings("fold0", p)] for p in ("train", "test"))
    assert len(tested) and not set(seen) & set(tested)
    write_table(corpus.manifest.assign(content="one"), site / "artifacts/manifest.csv")
    with pytest.raises(SkyfuseError, match="both sides"):
        run_stages(site, "split")


def test_train_lowers_the_loss_and_evaluate_counts_the_answers(site):
    values = SMALL | {"train.steps.sound": 200, "train.learning_rate": 0.02}
    run_stages(site, "pretrain_sound", "split", *by_sensor("train"), values=values)
    curve = read_table(site / "artifacts/encoders/audio/history.csv")
    losses = curve.query("model == 'fold0' and part == 'train'").loss
    assert losses.iloc[-1] < 0.8 * losses.iloc[0]
    run_stages(site, "pretrain_verifier", "verify", "train_fusion", "calibrate")
    run_stages(site, "evaluate@fold0", "report")
    answers = read_table(site / "plots/predictions.csv")
    tested = read_manifest(site / "artifacts/manifest.csv").query("fold == 0")
    assert sorted(answers.name) == sorted(tested.recording)
    figures = json.loads((site / "metrics/test.json").read_text())
    assert figures["accuracy"] == pytest.approx((answers.answer == answers.label).mean(), abs=1e-4)


def test_kl_report_compares_like_with_like(site):
    """Only pre-emphasis parts a white noise's spectrum from its features."""
    for number, path in enumerate(sorted(site.glob("data/own/*/*/*.wav"))):
        soundfile.write(path, np.random.default_rng(number).normal(0, 0.1, 32000), 16000)

    def divergences(values):
        steps = "extract@audio", "normalize@audio", "replicate", "fuse", "split", "kl_report"
        shutil.rmtree(site / "cache")
        run_stages(site, *steps, values=values | {"kl.bins": 10})
        return json.loads((site / "metrics/kl.json").read_text())["audio"]

    plain = divergences({"extract.sensors.audio.pre_emphasis": 0.0, "replicate.balance": False})
    tilted = divergences({"extract.sensors.audio.pre_emphasis": 0.93, "replicate.balance": True})
    assert plain["processed"] < 0.3 < 1 < tilted["processed"]
    assert plain["replicated"] == 0 < tilted["replicated"]
