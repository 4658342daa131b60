import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

from making import ffmpeg
from skyfuse import read
from skyfuse.pipeline.corpus.manifest import read_manifest, write_manifest
from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.params import IngestSettings
from skyfuse.pipeline.simulate.video import simulate_frames, simulate_sky
from skyfuse.vocabulary import SkyfuseError
from tools.simulated_corpus import simulate_corpus, write_video

CLASSES = ["background", "bird", "drone", "helicopter"]
SCENES = ["roof", "gate", "field"]


def ingest(data, classes=CLASSES, **settings):
    settings = IngestSettings(**{"public": (data / "raw").exists()} | settings)
    return build_manifest(data, classes, settings, data / "cache").set_index("recording")


def own(data, name):
    (data / "own" / name).parent.mkdir(parents=True, exist_ok=True)
    return data / "own" / name


def add_traces(data, *names):
    for name in names:
        np.savetxt(own(data, name), np.random.default_rng(list(name.encode())).normal(0, 9, 1000))


def add_video(data, name, sky):
    backdrop = simulate_sky(False, np.random.default_rng(sky))
    rng = np.random.default_rng(list(name.encode()))
    write_video(own(data, name), simulate_frames("drone", backdrop, False, 1, rng))


@pytest.fixture
def site(tmp_path):
    add_traces(tmp_path, *(f"drone/{scene}/a.txt" for scene in SCENES))
    return tmp_path


def test_own_recordings_alone_with_a_class_of_their_own(site, capsys):
    add_traces(site, *(f"{scene}/Balloons/b.txt" for scene in SCENES), "roof/mavik_0.txt", "x.txt")
    own(site, "drone/.DS_Store").write_bytes(b"\0")
    manifest = ingest(site, ["drone", "balloon"])

    assert manifest.label.value_counts().to_dict() == {"drone": 4, "balloon": 3}
    assert sorted(set(zip(manifest.scene, manifest.fold, strict=True))) == [
        ("own/field", 1),
        ("own/gate", 2),
        ("own/roof", 0),
    ]
    printed = capsys.readouterr().out
    assert "x.txt: its path names none of the classes" in printed
    assert ".DS_Store" in printed
    assert "Found 7 recordings" in printed


def test_the_manifest_survives_being_written(site):
    manifest = ingest(site).reset_index()
    write_manifest(manifest, site / "new" / "manifest.csv")
    pd.testing.assert_frame_equal(read_manifest(site / "new" / "manifest.csv"), manifest)


def test_all_unreadable_files_are_named_at_once(site):
    own(site, "drone/empty.wav").touch()
    own(site, "drone/text.mp4").write_text("not a video")
    add_video(site, "drone/cut.mkv", sky=0)
    whole = own(site, "drone/cut.mkv").read_bytes()
    own(site, "drone/cut.mkv").write_bytes(whole[: len(whole) * 6 // 10])
    with pytest.raises(SkyfuseError, match=r"(?s)3 of 6 .*cut.mkv: .*empty.wav: .*text.mp4: "):
        ingest(site)


def test_a_path_with_two_labels_is_an_error_until_the_catalogue_settles_it(site):
    add_traces(site, "drone/roof/chasing_a_bird.txt")
    with pytest.raises(
        SkyfuseError, match=r"chasing_a_bird\.txt: its path suggests bird and drone"
    ):
        ingest(site)
    own(site, "catalogue.csv").write_text("recording;label\nChasing_a_bird;Drone\n")
    assert set(ingest(site).label) == {"drone"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [("gone.wav,drone", "no such recording"), ("a.txt,drone", "could be drone/field/a.txt or")],
)
def test_a_catalogue_row_must_name_one_file(site, rows, message):
    own(site, "catalogue.csv").write_text(f"recording,label\n{rows}\n")
    with pytest.raises(SkyfuseError, match=message):
        ingest(site)


def test_identical_content_cannot_have_two_labels(site):
    shutil.copy(own(site, "drone/roof/a.txt"), own(site, "bird/roof/a.txt"))
    with pytest.raises(SkyfuseError, match="must have the same label"):
        ingest(site)


def test_too_few_scenes_gets_advice(site):
    add_traces(site, "bird/roof/a.txt", "bird/roof/b.txt")
    with pytest.raises(SkyfuseError, match=r"radar bird: .* own/roof.* another place or day"):
        ingest(site)
    with pytest.raises(SkyfuseError, match="fill 3 of 4 folds"):
        ingest(site, folds=4)


def test_clips_that_share_a_backdrop_or_a_source_are_one_scene(tmp_path):
    for source in range(3):
        rng = np.random.default_rng(source)
        sound = np.convolve(rng.normal(0, 0.02, 64000), rng.normal(size=20), "same")
        for cut, samples in enumerate(np.split(sound, 2)):
            add_video(tmp_path, f"drone/{source}-{cut}.mp4", sky=source)
            soundfile.write(own(tmp_path, f"drone/{source}-{cut}.wav"), samples, 16000)
    manifest = ingest(tmp_path)
    assert manifest.groupby("sensor").scene.nunique().to_dict() == {"audio": 3, "visible": 3}
    for (sensor, _), cuts in manifest.groupby(["sensor", manifest.index.str[:11]]):
        assert (len(cuts), cuts.scene.nunique(), cuts.fold.nunique()) == (2, 1, 1), sensor


def test_pieces_of_a_panning_video_are_one_scene_by_their_seam(tmp_path):
    for source in range(3):
        blocks = np.random.default_rng(source).integers(60, 200, (8, 10, 3), np.uint8)
        sky = blocks.repeat(32, axis=0).repeat(32, axis=1)
        frames = [
            np.roll(sky, 6 * (min(step, 20) + max(step - 36, 0)), axis=1) for step in range(60)
        ]
        write_video(own(tmp_path, f"drone/{source}a.mp4"), frames[:30])
        write_video(own(tmp_path, f"drone/{source}b.mp4"), frames[30:])
    assert ingest(tmp_path).scene.str[-6:-4].to_list() == ["0a", "0a", "1a", "1a", "2a", "2a"]


def test_a_declared_event_joins_sensors_and_a_videos_own_sound_track(tmp_path):
    rows = ["recording,sensor,event"]
    for number, scene in enumerate(SCENES):
        add_video(tmp_path, "drone/mute.mp4", sky=number)
        mute, filmed = own(tmp_path, "drone/mute.mp4"), own(tmp_path, f"drone/{scene}.mp4")
        ffmpeg("-i", mute, "-f", "lavfi", "-i", f"anoisesrc=d=1:c={number}", "-c:v", "copy", filmed)
        mute.unlink()
        add_traces(tmp_path, f"drone/{scene}.txt")
        rows += [
            f"{scene}.mp4,thermal,{scene}",
            f"{scene}.mp4,audio,{scene}",
            f"{scene}.txt,,{scene}",
        ]
    own(tmp_path, "catalogue.csv").write_text("\n".join(rows))
    events = ingest(tmp_path).groupby("event")
    assert list(events.sensor.agg(set)) == [{"thermal", "audio", "radar"}] * 3
    assert (events[["scene", "fold", "validation"]].nunique() == 1).all(axis=None)


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        ("audio/simulated_drone_2_0.wav", "copy.flac"),
        ("visible/simulated_drone_2_0.mp4", "copy.avi"),
    ],
)
def test_a_copy_of_a_public_recording_joins_its_fold(tmp_path, original, copy):
    simulate_corpus(
        tmp_path, clips=1, seconds=1, sensors=[original.split("/")[0]], labels=["drone"]
    )
    ffmpeg("-i", tmp_path / "raw" / original, "-q:v", "3", own(tmp_path, f"drone/{copy}"))
    manifest = ingest(tmp_path)
    assert manifest.fold[f"own/drone/{copy}"] == 2


def test_a_new_file_is_the_only_one_opened_and_moves_no_public_recording(tmp_path, monkeypatch):
    simulate_corpus(tmp_path, sensors=["radar"])
    before = ingest(tmp_path)
    opened, open_as_one = [], read.open_as_one
    monkeypatch.setattr(
        read,
        "open_as_one",
        lambda path, *rest: opened.append(path) or open_as_one(path, *rest),
    )
    add_traces(tmp_path, "drone/new.txt")
    after = ingest(tmp_path)
    assert opened == [own(tmp_path, "drone/new.txt")]
    pd.testing.assert_frame_equal(after.drop("own/drone/new.txt"), before)


def test_a_class_may_be_left_out_but_a_public_file_may_not_be_missing(tmp_path):
    simulate_corpus(tmp_path, clips=1, sensors=["radar"])
    (tmp_path / "raw/radar/simulated_bird_1_0.txt").unlink()
    assert set(ingest(tmp_path, ["background", "drone"]).label) == {"drone"}
    with pytest.raises(SkyfuseError, match="simulated_bird_1_0: No such file"):
        ingest(tmp_path)


def test_awkward_files_are_ingested_as_they_are_predicted(site, capsys):
    for number, scene in enumerate(SCENES):
        add_video(site, f"drone/{scene}/clean.mp4", number)
    clean, folder = own(site, "drone/roof/clean.mp4"), site / "own" / "drone" / "roof"
    ffmpeg("-i", clean, "-c copy -timecode 01:00:00:00", folder / "action.mov")
    ffmpeg("-i", clean, "-c copy -bsf:v setts=ts=TS+gte(N\\,15)*9000/TB", folder / "jump.mkv")
    ffmpeg("-i", clean, "-f mjpeg -q:v 2", folder / "stream.mjpeg")
    shutil.copy(clean, folder / "clean.LRF")
    (folder / "flir.seq").write_bytes(b"FFF\0" + bytes(99))
    np.savetxt(folder / "frames.txt", np.arange(900) / 29.97, "%.3f")
    np.savetxt(folder / "log.csv", np.linspace(12.6, 11, 900), header="battery")
    rows = ingest(site).query("scene == 'own/roof' and sensor == 'visible'")
    names = ["action.mov", "clean.mp4", "jump.mkv", "stream.mjpeg"]
    assert [name.rpartition("/")[2] for name in rows.index] == names
    assert rows.duration_s.tolist() == pytest.approx([1, 1, 1, 1.2], abs=0.25)
    printed = capsys.readouterr().out
    assert all(
        f"{name}: " in printed for name in ("clean.LRF", "flir.seq", "frames.txt", "log.csv")
    )
    assert "stream.mjpeg: it states no rate, so 25 frames a second are assumed" in printed
