"""The verifier's two stages, with small random weights."""

import numpy as np
import pytest
from sentencepiece import SentencePieceTrainer

import skyfuse
from making import shipped_backbone, write_video
from scenery import sky
from skyfuse.engine.tokens import NOWHERE
from skyfuse.engine.verifier.pin import Pin
from skyfuse.engine.verifier.verifier import FIRST_FOUND
from skyfuse.pipeline.corpus.corpus import Corpus, Member
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.scoring.scorer import Scorer, stored_tokens
from skyfuse.pipeline.teaching.trials import Inputs
from skyfuse.pipeline.verifier.head import DESCRIPTIONS
from skyfuse.teach.fitter import Fitter
from skyfuse.vocabulary import SkyfuseError
from small_verifier import PIECES, write_weights
from staging import by_sensor, run_stages

CLASSES = ["background", "bird", "drone"]


@pytest.fixture
def pin(tmp_path, monkeypatch):
    pin, _ = write_weights(hub := tmp_path / "hub")
    SentencePieceTrainer.train(
        input=DESCRIPTIONS, model_prefix=hub / "spiece", vocab_size=PIECES, minloglevel=2
    )
    monkeypatch.setattr(Pin, "download", lambda _, name, cached_only=False: hub / name)
    monkeypatch.setattr(Pin, "cached", lambda _: tmp_path / "prepared")
    return pin


def test_the_pipeline_never_goes_on_without_the_verifier_that_it_was_given(pin, tmp_path):
    with pytest.raises(SkyfuseError, match=r"is off. To do without, set pretrain\.verifier"):
        run_stages(tmp_path, "pretrain_verifier", values={"pretrain.verifier": pin.model_dump()})


def test_a_fold_is_scored_on_the_looks_that_predict_would_take(pin, tmp_path, monkeypatch):
    monkeypatch.setenv("SKYFUSE_VERIFIER", "cached")
    for number, scene in enumerate(("gate", "roof", "yard")):
        for label, radius in (("bird", 3), ("drone", 34 + 3 * number)):
            (folder := tmp_path / "data" / "own" / label / scene).mkdir(parents=True)
            paths = [lambda frame, y=40 + 30 * number + radius: (50 + 3 * frame, y)]
            write_video(folder / "a.mkv", sky(paths, radius, frames=60, grey=200 + 20 * number))
    values = {"classes": CLASSES, "ingest.public": False, "compose.scenes": 0}
    values |= {"pretrain.verifier": pin.model_dump(), "pretrain.views": 6}
    values |= {f"train.encoders.{group}": "mlp" for group in ("camera", "audio", "radar")}
    run_stages(tmp_path, "ingest", "replicate", *by_sensor("extract", "normalize"), values=values)
    (tmp_path / "artifacts" / "backbone.onnx").write_bytes(shipped_backbone())
    simulation = "compose", "embed", "simulate@audio", "simulate@radar", "pretrain_sound"
    training = *by_sensor("train"), "pretrain_verifier", "verify", "train_fusion", "calibrate"
    run_stages(tmp_path, *simulation, "fuse", "split", *training)

    corpus = Corpus.read(CLASSES, tmp_path / "artifacts/corpus/tables")
    (clip,) = corpus.manifest.query("fold == 0 and label == 'drone'").itertuples()
    stored, member = (
        stored_tokens(tmp_path / "artifacts/tokens", "fold0"),
        (clip.sensor, clip.Index),
    )
    assert any(len(each.looked) for each in stored.windows(Member(*member)))
    path = tmp_path / "artifacts/models/fold0.onnx"
    with_it, without = (
        skyfuse.Model(path, verifier=mode).predict(tmp_path / "data" / clip.path)
        for mode in ("cached", "off")
    )
    scored = Scorer(corpus, skyfuse.Model(path).runtime, stored.windows).verdict(Member(*member))
    near, far = (
        np.abs(list(each.probabilities.values()) - scored.probabilities).max()
        for each in (with_it, without)
    )
    assert (with_it.verifier, with_it.label) == ("test/small", scored.label) and near < far / 5

    # In the trials of teaching, a lesson must reach every described track, to the end.
    stores = {"track": Store(tmp_path / "artifacts/corpus/camera/real")}
    given = Inputs(corpus, stores, tmp_path / "data", path.parent, tmp_path / "artifacts/tokens")
    windows = given.scorer(Fitter(path).untaught, 0).windows(Member(*member))
    points = [each.points[each.tracks < FIRST_FOUND] for each in windows]
    assert len(points[-1]) and (np.vstack(points) != NOWHERE).any(axis=1).all()
