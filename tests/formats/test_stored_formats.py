"""What users stored opens in every later release. The fixtures beside this file never change."""

import json
from pathlib import Path

import numpy as np
import pytest

import frozen_recordings
import skyfuse
from skyfuse.engine.model_file import FORMAT_VERSION
from skyfuse.pipeline.corpus.ingest.catalogue import Entry, read_catalogue

HERE = Path(__file__).parent
FORMATS = range(1, FORMAT_VERSION + 1)
ANSWERS = {n: json.loads((HERE / f"model-{n}" / "answers.json").read_text()) for n in FORMATS}
CLASSES = ["airplane", "background", "bird", "drone", "helicopter"]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frozen")
    frozen_recordings.write_all(folder)
    return folder


@pytest.fixture(scope="module")
def models():
    return {n: skyfuse.Model(HERE / f"model-{n}" / "model.onnx") for n in FORMATS}


def test_a_format_1_model_keeps_its_classes_and_thresholds(models):
    model = models[1]
    calibration = model.runtime.info.calibration
    assert model.classes == CLASSES
    assert calibration.temperature == 1.06
    assert calibration.min_confidence == {
        "audio": 0.7,
        "thermal": 0.5,
        "visible": 0.5,
        "radar": 0.5,
    }


@pytest.mark.parametrize(("version", "name"), [(n, name) for n in FORMATS for name in ANSWERS[n]])
def test_a_stored_model_gives_the_answers_that_it_gave(models, recordings, version, name):
    assert models[version].runtime.info.format_version == version
    found, stored = models[version].predict(recordings / name), ANSWERS[version][name]
    assert (found.sensors, found.label) == ([stored["sensor"]], stored["label"])
    assert list(found.probabilities.values()) == pytest.approx(stored["probabilities"], abs=0.02)
    # In logs, so that a change to the features shows even where the model is sure.
    windows = np.log(found.timeline.fused + 1e-3)
    assert windows == pytest.approx(np.log(np.add(stored["windows"], 1e-3)), abs=0.15)
    segments = [[each.start_s, each.end_s, each.label] for each in found.segments]
    assert all(segment in segments for segment in stored["segments"])


def test_format_1s_int8_twin_opens_too(recordings):
    model = skyfuse.Model(HERE / "model-1" / "model-int8.onnx")
    for name in ("propellers.wav", "thermal-quadcopter.mkv", "wings.txt", "hiss.wav"):
        assert model.predict(recordings / name).label == ANSWERS[1][name]["label"]


def test_the_first_catalogue_is_read_whole():
    assert read_catalogue(HERE / "catalogue-1" / "catalogue.csv", CLASSES) == [
        Entry("north/ir_1402.mp4", "thermal", "drone", "north", 0, "close", "pass-1"),
        Entry("north/phone_1402.mov", "audio", "drone", "north", 0, "", "pass-1"),
        Entry("gate/gulls", label="bird", distance="distant"),
    ]
