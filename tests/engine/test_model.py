"""The shipped model from end to end, on simulated recordings saved as users save them."""

import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import soundfile

import skyfuse
from making import ffmpeg
from scenery import sky
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.pipeline.simulate.video import simulate_frames, simulate_sky
from tools.lowest import build_wheel
from tools.simulated_corpus import write_video

ROOT = Path(__file__).parents[2]
RATE = 16000


def sound(label, seconds, seed=3):
    return simulate_sound(label, seconds, RATE, np.random.default_rng(seed))


@pytest.fixture(scope="module")
def model():
    return skyfuse.Model()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("clean"), np.random.default_rng(0)
    write_video(folder / "a.mp4", simulate_frames("drone", simulate_sky(True, rng), True, 4, rng))
    soundfile.write(folder / "a.wav", sound("drone", 4), RATE)
    return {"mp4": folder / "a.mp4", "wav": folder / "a.wav"}


@pytest.mark.parametrize(
    ("kind", "options", "name"),
    [
        ("mp4", "-r 25", "b.mp4"),
        ("mp4", "-vf format=gray,negate", "b.mp4"),
        ("mp4", "-vf scale=640:512,pad=900:512:130:0 -preset ultrafast", "b.mov"),
        ("mp4", "-vf format=gray16le,lut=c0=7800+val/256 -c:v ffv1", "b.mkv"),
        ("mp4", "-c copy -timecode 01:00:00:00", "b.mov"),
        ("wav", "-f lavfi -i anullsrc=d=4 -map 1 -map 0", "b.mka"),
        ("wav", "-ar 8000 -af volume=-20dB", "b.wav"),
        ("wav", "-ar 44100 -af pan=stereo|c0=c0|c1=-1*c0", "b.mp3"),
    ],
)
def test_another_encoding_gives_the_same_answer(model, clean, tmp_path, kind, options, name):
    expected = model.predict(clean[kind])
    ffmpeg("-i", clean[kind], options, tmp_path / name)
    found = model.predict(tmp_path / name)
    assert found.label == expected.label == "drone"
    assert found.probabilities == pytest.approx(expected.probabilities, abs=0.15)
    assert found.duration_s == pytest.approx(4, abs=0.1)


def test_a_drone_after_a_jump_of_hours_is_found_at_its_true_time(model, clean, tmp_path):
    later = "-c copy -bsf:v setts=ts=TS+gte(TS*TB\\,4)*36001/TB"
    ffmpeg("-i", clean["mp4"], "-bf 0", tmp_path / "a.mp4")
    ffmpeg("-stream_loop 1 -i", tmp_path / "a.mp4", later, tmp_path / "b.mkv")
    found = model.predict(tmp_path / "b.mkv")
    spans = [(each.start_s, each.end_s, each.label) for each in found.segments]
    assert spans == [(0, 4, "drone"), (36005, 36009, "drone")]
    assert found.timeline.edges_s.tolist() == [0, 2, 4, 36005, 36006, 36008, 36009]
    assert np.isnan(found.timeline.fused).any(axis=1).tolist() == [0, 0, 1, 0, 0, 0]


def test_predicting_writes_nothing(clean, tmp_path):
    quiet = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    quiet = {name: value for name, value in quiet.items() if not name.startswith("XDG_")}
    places = dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path))
    command = [sys.executable, "-m", "skyfuse", "predict", *clean.values()]
    subprocess.run(command, cwd=tmp_path, env=quiet | places, check=True)
    assert list(tmp_path.iterdir()) == []


def test_a_grey_copy_changes_nothing(model):
    rng = np.random.default_rng(0)
    colour = np.stack(list(simulate_frames("drone", simulate_sky(False, rng), False, 4, rng)))
    grey = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in colour])
    expected = model.predict(colour, sensor="visible", rate=30)
    found = model.predict(grey, sensor="visible", rate=30)
    assert found.label == expected.label != "background"
    assert model.predict(grey, sensor="thermal", rate=30).label == expected.label
    assert found.probabilities == pytest.approx(expected.probabilities, abs=1e-4)


def test_a_short_drone_in_a_long_sound_sets_its_label(model):
    samples = np.random.default_rng(0).normal(0, 0.003, 120 * RATE)
    samples[71 * RATE : 76 * RATE] += sound("drone", 5)
    found = model.predict(samples, sensor="audio", rate=RATE)
    (segment,) = found.segments
    assert found.label == segment.label == "drone"
    assert (segment.start_s, segment.end_s) == pytest.approx((71, 76), abs=1.1)


def test_tracks_are_in_the_displayed_pictures_pixels(model):
    paths = [lambda i: (40 + 2 * i, 60 + i / 4), lambda i: (280 - i, 150)]
    frames = np.pad(sky(paths, frames=60).repeat(2, 1).repeat(2, 2), [(0, 0), (0, 0), (80, 80)])
    tracks = model.predict(frames, sensor="thermal", rate=15, min_confidence=0).tracks
    assert len(tracks) == 2
    for track, path in zip(sorted(tracks, key=lambda t: t.boxes[0].x), paths, strict=True):
        assert len(track.boxes) == 20
        for time_s, x, y, w, h in track.boxes:
            expected = 2 * np.add(path(15 * time_s), 0.5) + (80, 0)
            assert (x + w / 2, y + h / 2) == pytest.approx(expected, abs=2)


def test_a_sensor_that_notices_nothing_hides_nothing(model, clean, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 6 * RATE), RATE)
    seen = model.predict(clean["mp4"], tmp_path / "hiss.wav")
    assert (seen.label, seen.sensors, seen.duration_s) == ("drone", ["audio", "thermal"], 6)
    assert seen.alone["audio"]["background"] > 0.5
    write_video(tmp_path / "empty.mp4", sky([], frames=120)[..., None].repeat(3, 3))
    alone, joined = model.predict(clean["wav"]), model.predict(clean["wav"], tmp_path / "empty.mp4")
    (heard,) = alone.segments
    expected = vars(heard) | {"confidence": pytest.approx(heard.confidence)}
    assert [vars(each) for each in joined.segments] == [expected]
    assert joined.probabilities == pytest.approx(alone.probabilities, abs=1e-6)
    assert joined.alone["audio"] == pytest.approx(alone.alone["audio"], abs=1e-6)
    assert joined.alone["audio"] == pytest.approx(alone.probabilities, abs=0.05)


def test_nothing_below_the_confidence_asked_for_is_reported_or_sets_the_label(model, clean):
    (segment,) = model.predict(clean["mp4"]).segments
    assert model.predict(clean["mp4"], min_confidence=segment.confidence / 2).segments == [segment]
    found = model.predict(clean["mp4"], min_confidence=segment.confidence + 0.002)
    assert (found.label, found.segments) == ("background", [])


@pytest.mark.parametrize(
    ("array", "sensor", "rate"),
    [
        (np.zeros(3 * RATE), "audio", RATE),
        (np.zeros((20, 90, 120), np.uint8), "visible", 10),
        (sky([lambda i: (99, 99)], frames=1).repeat(40, axis=0), "thermal", 15),
        (np.full(1000, 30.0), "radar", 1000),
    ],
)
def test_silence_and_stillness_are_background(model, array, sensor, rate):
    found = model.predict(array, sensor=sensor, rate=rate)
    assert (found.label, found.segments, found.tracks) == ("background", [], [])
    assert sum(found.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("label", ["background", "bird", "drone"])
def test_radar_is_judged_at_any_rate(model, label):
    degrees = np.degrees(simulate_phase(label, 2000, np.random.default_rng(0)))
    assert model.predict(degrees, sensor="radar", rate=1000).label == label
    assert model.predict(degrees.repeat(2), sensor="radar", rate=2000).label == label


@pytest.mark.parametrize(
    "series",
    [
        lambda steps: 12.6 - steps / 3000 + np.random.default_rng(0).normal(0, 0.002, len(steps)),
        lambda steps: np.round(21 + 3 * np.sin(steps / 230), 1),
        lambda steps: np.random.default_rng(0).normal(0, 1, len(steps)).cumsum(),
    ],
    ids=["battery", "temperature", "drift"],
)
def test_a_slow_series_is_no_target(model, series):
    assert model.predict(series(np.arange(4000)), sensor="radar", rate=1000).label == "background"


def test_the_file_that_spoils_an_event_is_named(model, clean, tmp_path):
    (tmp_path / "notes.wav").write_text("no sound")
    with pytest.raises(skyfuse.RecordingError, match=r"notes\.wav: not a recording"):
        model.predict(clean["mp4"], tmp_path / "notes.wav")
    with pytest.raises(skyfuse.SkyfuseError, match="sensor= and rate="):
        model.predict(np.zeros(RATE))


def test_a_sound_track_too_short_to_judge_is_no_sensor(model, clean, tmp_path):
    ffmpeg("-i", clean["mp4"], "-f lavfi -i sine=d=0.1 -c:v copy", tmp_path / "a.mp4")
    assert model.predict(tmp_path / "a.mp4").sensors == ["thermal"]
    with pytest.raises(skyfuse.RecordingError, match="too short"):
        model.predict(tmp_path / "a.mp4", sensor="audio")


def test_a_model_survives_the_trip_to_a_worker(model, clean):
    assert pickle.loads(pickle.dumps(model)).predict(clean["wav"]) == skyfuse.predict(clean["wav"])


def test_the_wheel_predicts_elsewhere_without_the_training_packages(clean, tmp_path):
    with zipfile.ZipFile(build_wheel(ROOT, tmp_path)) as wheel:
        wheel.extractall(tmp_path / "site")
    for name in (
        "torch",
        "dvc",
        "pandas",
        "sklearn",
        "matplotlib",
        "onnx",
        "joblib",
        "imageio_ffmpeg",
    ):
        (tmp_path / "site" / f"{name}.py").write_text("raise ImportError")
    command = [
        sys.executable,
        "-m",
        "skyfuse",
        "predict",
        "--json",
        "--out",
        "out",
        *clean.values(),
    ]
    lines = subprocess.check_output(command, cwd=tmp_path / "site").splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["drone", "drone"]
    assert (tmp_path / "site" / "skyfuse" / "release" / "MODEL_CARD.md").exists()


def test_a_later_pass_does_not_continue_an_earlier_ones_track():
    rng = np.random.default_rng(0)
    view = simulate_sky(True, rng)
    parts = [("drone", 4), ("background", 20), ("helicopter", 4)]
    frames = np.stack([f for label, s in parts for f in simulate_frames(label, view, True, s, rng)])
    tracks = skyfuse.predict(frames[::2], sensor="thermal", rate=15).tracks
    assert [(track.label, round(track.boxes[-1].time_s)) for track in tracks] == [
        ("drone", 4),
        ("helicopter", 28),
    ]
