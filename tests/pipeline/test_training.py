"""Training, and the paper's recipe, on a user's few recordings."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch

from making import shipped_backbone, write_video
from scenery import sky
from skyfuse.engine.model_file import Calibration
from skyfuse.pipeline.composing.backdrops import composed_for
from skyfuse.pipeline.simulate.spectra import simulate_spectra
from skyfuse.pipeline.composing.tracks import compose_tracks
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.encoders.audio.pretraining import BACKBONE, SOUND
from skyfuse.pipeline.encoders.common.training import Prepared, train_model
from skyfuse.pipeline.evaluation.pooling import evaluate_default
from skyfuse.pipeline.extraction.cache import extract_corpus
from skyfuse.pipeline.extraction.row_labels import guess_targets, label_rows
from skyfuse.pipeline.extraction.views import extract_views
from skyfuse.pipeline.fusion.network import Network
from skyfuse.pipeline.ingest.annotations import gather_labels
from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.learning.resume import train_all
from skyfuse.pipeline.normalization.scaling import normalize_store
from skyfuse.pipeline.paper import training as paper
from skyfuse.pipeline.paper.evaluation import evaluate_paper
from skyfuse.pipeline.paper.features import extract_paper, z_score
from skyfuse.pipeline.paper.sampling import copy_up_to, split_at_random
from skyfuse.pipeline.params import (
    EvaluateSettings,
    FuseSettings,
    IngestSettings,
    PaperSettings,
    SimulateSettings,
    StepSettings,
    TrainSettings,
)
from skyfuse.pipeline.sampling.events import compose
from skyfuse.pipeline.sampling.replication import balance
from skyfuse.pipeline.sampling.splits import split_by_scene
from skyfuse.pipeline.scoring.calibration import TEMPERATURES, calibrate, held_out
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.sensors.front_ends import FeatureSettings

CLASSES = ["background", "balloon", "drone"]
QUICK = EvaluateSettings(resamples=10)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Three scenes. A "balloon" whistles, and each drone sound has a simultaneous radar trace."""
    data, rng = tmp_path_factory.mktemp("site"), np.random.default_rng(0)
    rows = ["recording,event"]
    for scene in ("gate", "roof", "yard"):
        for label in CLASSES:
            folder = data / "own" / label / scene
            folder.mkdir(parents=True)
            for clip in range(2):
                sound = simulate_sound(label.replace("balloon", "background"), 2, 8000, rng)
                if label == "balloon":
                    sound = sound / 20 + np.sin(np.arange(16000) * rng.uniform(1.9, 2)) / 2
                soundfile.write(folder / f"{clip}.wav", sound, 8000)
        np.savetxt(folder / "trace.txt", np.degrees(simulate_phase("drone", 1000, rng)))
        rows += [f"drone/{scene}/{name},{scene}" for name in ("0.wav", "trace.txt")]
    (data / "own" / "catalogue.csv").write_text("\n".join(rows))
    return data, build_manifest(data, CLASSES, IngestSettings(public=False), data / "cache")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder, features = tmp_path_factory.mktemp("prepared"), FeatureSettings()
    (folder / BACKBONE).write_bytes(shipped_backbone())
    torch.manual_seed(0)
    torch.save(Network(len(CLASSES) - 1).sound.state_dict(), folder / SOUND)
    simulate_spectra(CLASSES, SimulateSettings(sound=12, radar=8), features, 0, folder / "spectra")
    compose_tracks([], 0, CLASSES, features.camera, folder / BACKBONE, 0, folder / "tracks")
    return Prepared(folder, Store(folder / "spectra"), Store(folder / "tracks"))


def corpus_of(site, out, prepared=None, copies=None, only_fold=None):
    """The paper's, unless something is `prepared`."""
    is_paper = prepared is None
    data, manifest = site
    labels, settings = gather_labels(manifest, data, CLASSES, data / "cache"), FeatureSettings()
    samples = copy_up_to(manifest, copies) if copies else balance(manifest)
    extractor = extract_paper if is_paper else extract_views
    extract_corpus(manifest, labels, extractor, settings, data, data / "cache", out / "raw")
    if is_paper:
        z_score(Store(out / "raw"), manifest, samples, out / "inputs")
    else:
        backbone = prepared.pretrained / BACKBONE
        normalize_store(Store(out / "raw"), manifest, settings, backbone, out / "inputs")
    events = compose(manifest, samples, (), FuseSettings(for_training=30, for_scoring=0), 0)
    if copies:
        splits = split_at_random(manifest, events, "sample", 0)
    else:
        splits = split_by_scene(manifest, events, only_fold)
    stores = Store(out / "raw"), Store(out / "inputs")
    return Corpus(CLASSES, manifest, labels, *stores, events, splits)


def test_a_folds_calibration_owes_nothing_to_that_fold(site, prepared, tmp_path):
    corpus = corpus_of(site, tmp_path, prepared, only_fold=0)
    settings = TrainSettings(steps=StepSettings(sound=60, radar=2, fusion=2), batch=8)
    start = Calibration(min_confidence=dict.fromkeys(["audio", "visible"], 0.9))

    def calibration(relabelled_fold):
        changed = (corpus.manifest.fold == relabelled_fold) & (corpus.manifest.sensor == "audio")
        label = corpus.manifest.label.mask(changed, "balloon")
        other = replace(
            corpus,
            manifest=corpus.manifest.assign(label=label),
            labels=corpus.labels.assign(label=label),
        )
        for name in ("inner-1", "inner-2"):
            train_model(
                other, name, FeatureSettings(), settings, 0, prepared, tmp_path / f"{name}.onnx"
            )
        return calibrate(held_out(other, tmp_path, "fold0"), start)

    expected = calibration(None)
    assert expected.temperature < TEMPERATURES[1]
    assert calibration(0) == expected != calibration(1)
    assert expected.min_confidence["audio"] <= 0.7 < expected.min_confidence["visible"] == 0.9


def test_a_model_learns_no_composed_scene_whose_backdrop_it_is_tested_on(site, prepared, tmp_path):
    corpus = corpus_of(site, tmp_path, prepared)
    tested, trained = (corpus.recordings("fold0", part)[0] for part in ("test", "train"))
    scenes = [("drawn", -1, -1), ("own photo", 0, -1), ("other photo", 1, -1)]
    scenes += [("own video", 0, tested), ("other video", corpus.manifest.fold[trained], trained)]
    table = pd.DataFrame(scenes, columns=["label", "fold", "recording"])
    assert list(composed_for(corpus, "fold0", table)) == ["drawn", "other photo", "other video"]
    assert len(composed_for(corpus, "release", table)) == 5


def test_a_class_of_ones_own_is_learnt(site, prepared, tmp_path):
    corpus = corpus_of(site, tmp_path, prepared, only_fold=0)
    settings = TrainSettings(steps=StepSettings(sound=80, radar=2, fusion=2), batch=8)
    train_model(corpus, "fold0", FeatureSettings(), settings, 0, prepared, tmp_path / "fold0.onnx")
    figures = evaluate_default(corpus, tmp_path, QUICK).figures
    assert figures["by_class"]["balloon"]["recall"] == 1
    assert (figures["count"], figures["declared_events"]["count"]) == (7, 1)
    assert figures["by_sensor"] == {}


def test_a_long_recording_teaches_only_what_its_label_files_mark(prepared, tmp_path):
    for number, scene in enumerate(("gate", "roof", "yard")):
        (folder := tmp_path / "own" / scene).mkdir(parents=True)
        rng = np.random.default_rng(number)
        soundfile.write(folder / "night.wav", rng.normal(0, 0.1, 12 * 8000), 8000)
        (folder / "night.txt").write_text("3.5\t8\tdrone\n")
        paths = [lambda i, y=60 + 9 * number: (20 + i, y), lambda i: (250 - i / 2, 200)]
        write_video(folder / "day.mkv", sky(paths, frames=240))
        boxes = (f"{i + 1},1,{13 + i},{53 + 9 * number},16,16,1\n" for i in range(135))
        (folder / "day.txt").write_text("".join(boxes))
        (folder / "day.audacity.txt").write_text("0\t4\tballoon\n")
    manifest = build_manifest(tmp_path, CLASSES, IngestSettings(public=False), tmp_path / "cache")
    corpus = corpus_of((tmp_path, manifest), tmp_path, prepared)
    heard = label_rows(corpus, "sound", manifest.index[manifest.recording == "own/gate/night.wav"])
    assert heard.label.fillna("?").str[0].tolist() == list("b?ddbb")
    seen = label_rows(corpus, "track", manifest.index[manifest.recording == "own/gate/day.mkv"])
    by_window = seen[seen.view == "whole"].fillna("?").groupby("window").label.agg(set)
    both = {"balloon", "background"}
    assert by_window.tolist() == [both, both, {"?"}, {"background"}]


def test_the_papers_training_resumes_to_the_same_model(site, tmp_path, monkeypatch):
    corpus = corpus_of(site, tmp_path, copies=30)
    settings = PaperSettings(pool=250, epochs=3)
    unbroken = paper.train_paper(corpus, "random", settings, 0, tmp_path / "unbroken.pt")
    paper.train_paper(
        corpus, "random", PaperSettings(pool=250, epochs=2), 0, tmp_path / "random.pt"
    )
    epochs, run_epoch = [], paper._epoch
    monkeypatch.setattr(paper, "_epoch", lambda *given: epochs.append(1) or run_epoch(*given))
    assert paper.train_paper(corpus, "random", settings, 0, tmp_path / "random.pt") == unbroken
    assert len(epochs) == 1
    torch.testing.assert_close(*(torch.load(tmp_path / f"{n}.pt") for n in ("unbroken", "random")))
    figures = evaluate_paper(corpus, tmp_path, 250, QUICK).figures
    assert figures["count"] == 12
    assert figures["test_samples_with_a_copy_in_training"] > 0.5


def test_the_papers_network_can_be_split_by_scene(site, tmp_path):
    corpus = corpus_of(site, tmp_path)
    trainer = partial(paper.train_paper, corpus, settings=PaperSettings(pool=250, epochs=1), seed=0)
    assert corpus.tested_models == ["fold0", "fold1", "fold2"]
    files = [f"{name}.pt" for name in corpus.tested_models]
    train_all(trainer, files, tmp_path / "work", tmp_path / "models", side_by_side=False)
    figures = evaluate_paper(corpus, tmp_path / "models", 250, QUICK).figures
    assert figures["own"]["count"] == len(corpus.manifest)
    assert figures["test_samples_with_a_copy_in_training"] == 0


def test_without_boxes_each_windows_best_track_is_the_target_unless_it_is_weak():
    scores = {0: [50, 35, 10], 1: [48, 5], 2: [15, 12]}
    tracks = pd.DataFrame(
        {"recording": 0, "window": window, "label": "drone", "score": score}
        for window, own in scores.items()
        for score in own
    )
    assert guess_targets(tracks).fillna("?").str[0].tolist() == list("d?bdbbb")
