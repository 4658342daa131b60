"""Teaching the shipped model simulated things."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from making import write_video
from skyfuse import Model
from skyfuse.cli import main
from skyfuse.engine.model_file import SHIPPED
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds import rotors
from skyfuse.pipeline.simulate.video import simulate_sky
from skyfuse.pipeline.teaching import site_scenes
from skyfuse.vocabulary import SkyfuseError
from tools.finetune import finetune

FORMATS = Path(__file__).parents[1] / "formats"
RATE = site_scenes.SOUND_RATE


def record(folder, source, count, seed):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for number in range(count):
        soundfile.write(folder / f"{number}.flac", site_scenes.heard(source, rng), RATE)
    return sorted(folder.iterdir())


def whistle(studio):
    return studio.harmonics(studio.between(2000, 2600), 3) * studio.pulses(3, 2)


def teach(*arguments, status=0):
    result = CliRunner().invoke(main, ["teach", *map(str, arguments), "--json"])
    assert result.exit_code == status, result.output
    return result.stderr if status else json.loads(result.stdout)


def labels(model, paths):
    return [model.predict(path).label for path in paths]


@pytest.fixture(scope="module")
def shipped():
    return Model()


@pytest.fixture(scope="module")
def quietened(tmp_path_factory):
    """A model that has been taught twelve false alarms, and nothing else."""
    folder = tmp_path_factory.mktemp("fans")
    record(folder / "site" / "background", site_scenes.fans, 12, seed=0)
    return folder, teach(folder / "site", "--out", folder / "site.onnx")


def test_a_false_alarm_goes_and_drones_stay(quietened, shipped, tmp_path):
    folder, verdict = quietened
    assert verdict["recommended"] and verdict["before"]["false_alarms"] >= 10
    assert (verdict["examples"], verdict["after"]["false_alarms"]) == (12, 0)
    assert "no drone among the examples" in verdict["verdict"]
    model, fans = Model(folder / "site.onnx"), record(tmp_path / "a", site_scenes.fans, 6, seed=1)
    assert labels(shipped, fans).count("drone") >= 3
    assert set(labels(model, fans)) == {"background"}
    drones = record(tmp_path / "b", rotors.drone, 12, seed=1)
    assert labels(model, drones).count("drone") >= labels(shipped, drones).count("drone") - 1 > 6


def test_a_later_lesson_adds_a_class_and_keeps_the_earlier_one(quietened, shipped, clips, tmp_path):
    start = quietened[0] / "site.onnx"
    record(tmp_path / "site" / "Whistle", whistle, 12, seed=0)
    record(tmp_path / "site" / "New folder", whistle, 1, seed=2)
    options = "--new-class", "Whistle", "--out", tmp_path / "more.onnx"
    verdict = teach(tmp_path / "site", "--model", start, *options)
    # The verdict's lessons have only nine examples each. The whole one is scored below.
    assert verdict["before"]["misses"] == 12 and verdict["after"]["misses"] < 6
    model = Model(tmp_path / "more.onnx")
    assert model.classes == [*shipped.classes, "whistle"]
    assert labels(model, record(tmp_path / "a", whistle, 24, seed=1)).count("whistle") >= 21
    assert set(labels(model, record(tmp_path / "b", site_scenes.fans, 4, seed=1))) == {"background"}

    # Sensors that it saw nothing of.
    assert model.runtime.info.decision == shipped.runtime.info.decision
    phase = simulate_phase("drone", 2000, np.random.default_rng(0))
    for inputs, options in ((clips / "mute.mp4", {}), (phase, {"sensor": "radar", "rate": 1000})):
        old, new = (each.predict(inputs, **options) for each in (shipped, model))
        assert new.probabilities == pytest.approx(old.probabilities | {"whistle": 0}, abs=1e-4)
        assert (new.label, len(new.tracks)) == (old.label, len(old.tracks))


def test_a_camera_learns_a_class_from_unboxed_clips_and_the_other_camera_does_not(
    shipped, clips, tmp_path
):
    rng, paths = np.random.default_rng(0), []
    for number in range(11):
        folder = tmp_path / ("site/kite" if number < 8 else "new")
        folder.mkdir(parents=True, exist_ok=True)
        sky = simulate_sky(True, rng)[..., 0].astype(np.uint8)
        frames = site_scenes.filmed(site_scenes.kite, sky, rng)[:60].repeat(2, axis=0)
        paths.append(write_video(folder / f"{number}.mkv", frames))
    assert teach(tmp_path / "site", "--out", tmp_path / "kite.onnx")["recommended"]
    model = Model(tmp_path / "kite.onnx")
    assert labels(model, [*paths[8:], clips / "drone.mp4"]) == ["kite"] * 3 + ["drone"]
    assert {track.label for track in model.predict(paths[8]).tracks} == {"kite"}
    old, new = (each.predict(paths[8], sensor="visible") for each in (shipped, model))
    assert new.label == old.label
    assert new.timeline.fused[:, :-1] == pytest.approx(old.timeline.fused, abs=1e-4)


def test_one_long_recording_is_taught_by_its_spans(tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "site" / "whistle"
    folder.mkdir(parents=True)
    parts = [site_scenes.heard(each, rng) for each in [whistle, site_scenes.fans] * 6]
    soundfile.write(folder / "night.flac", np.concatenate(parts), RATE)
    (folder / "night.txt").write_text("".join(f"{12 * n}\t{12 * n + 6}\t\n" for n in range(6)))
    verdict = teach(folder.parent, "--new-class", "whistle", "--out", tmp_path / "site.onnx")
    assert (verdict["examples"], verdict["before"]["misses"]) == (12, 6)
    assert verdict["after"]["false_alarms"] == 0 < verdict["before"]["false_alarms"]
    assert verdict["after"]["misses"] <= 3


def test_the_scenery_and_the_pauses_around_a_target_are_not_learnt_as_it(tmp_path):
    rng, site = np.random.default_rng(0), tmp_path / "site" / "kite"
    site.mkdir(parents=True)
    view = simulate_sky(True, rng)[..., 0].astype(np.uint8)
    for x, y in rng.integers(20, 230, (8, 2)):
        view[y : y + 5, x : x + 5] = 255

    def film(path, draw):
        return write_video(path, site_scenes.filmed(draw, view, rng)[:60].repeat(2, axis=0))

    def hear(path, loud_s):
        sound = rng.normal(0, 0.003, 10 * RATE)
        sound[: loud_s * RATE] += site_scenes.heard(whistle, rng)[: loud_s * RATE]
        soundfile.write(path, sound, RATE)
        return path

    for number in range(6):
        film(site / f"{number}.mkv", site_scenes.kite), hear(site / f"{number}.flac", 4)
    teach(site.parent, "--out", tmp_path / "kite.onnx")
    bare = film(tmp_path / "a.mkv", lambda frames, rng: None), hear(tmp_path / "a.flac", 0)
    answers = labels(Model(tmp_path / "kite.onnx"), [*bare, site / "0.mkv", site / "0.flac"])
    assert answers == ["background", "background", "kite", "kite"]


def test_labels_that_mean_nothing_are_not_recommended_and_replace_no_model(quietened, tmp_path):
    paths = record(tmp_path / "site" / "drone", rotors.drone, 16, seed=2)
    (tmp_path / "site" / "background").mkdir()
    for path in paths[::2]:
        path.rename(tmp_path / "site" / "background" / path.name)
    out = Path(shutil.copy(quietened[0] / "site.onnx", tmp_path))
    verdict = teach(tmp_path / "site", "--out", out)
    assert (verdict["recommended"], verdict["model"]) == (False, None)
    assert out.read_bytes() == (quietened[0] / "site.onnx").read_bytes()


def test_drones_taught_as_background_cost_reference_drones(tmp_path):
    record(tmp_path / "site" / "background", rotors.drone, 36, seed=18)
    verdict = teach(tmp_path / "site", "--out", tmp_path / "site.onnx")
    assert not verdict["recommended"]
    assert f"loses {verdict['forgotten_drones']} reference drones" in verdict["verdict"]


def test_what_cannot_be_taught_is_said_and_nothing_is_overwritten(quietened, tmp_path):
    site, out = quietened[0] / "site", tmp_path / "new.onnx"
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "not a skyfuse model" in teach(site, "--out", notes, status=2)
    assert "never replaced" in teach(site, "--out", SHIPPED, status=2)
    assert "names a sensor" in teach(site, "--out", out, "--new-class", "radar", status=2)
    first = FORMATS / "model-1" / "model.onnx"
    assert "It still predicts" in teach(site, "--out", out, "--model", first, status=2)
    again = teach(site, "--out", out, "--model", quietened[0] / "site.onnx", status=1)
    assert "all of these examples already" in again
    assert "no labelled recordings" in teach(tmp_path, "--out", out, status=1)
    (tmp_path / "drone").mkdir()
    for name in ("a.wav", "b.mp4"):
        (tmp_path / "drone" / name).write_text(name)
    faults = teach(tmp_path, "--out", out, status=1)
    assert "a.wav: " in faults and "b.mp4: " in faults
    assert sorted(path.name for path in tmp_path.iterdir()) == ["drone", "notes.txt"]
    assert notes.read_text() == "mine"


def test_make_finetune_teaches_a_format_2_model_and_a_failure_keeps_the_last(quietened, tmp_path):
    shutil.copytree(quietened[0] / "site", tmp_path / "data" / "own")
    (tmp_path / "params.yaml").write_text("seed: 0")
    finetune(tmp_path, FORMATS / "model-2" / "model.onnx")
    figures = json.loads((tmp_path / "build/finetune/metrics/test.json").read_text())
    assert figures["starting_model"]["macro_f1"] < 0.5 < figures["macro_f1"] == 1
    (tmp_path / "data/own/background/torn.wav").write_text("torn")
    with pytest.raises(SkyfuseError, match=r"torn\.wav"):
        finetune(tmp_path)
    model = Model(tmp_path / "build/finetune/model/model.onnx")
    assert model.predict(tmp_path / "data/own/background/0.flac").label == "background"
