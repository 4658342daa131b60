"""Training on a user's few recordings."""

import json
import shutil

import numpy as np
import pandas as pd
import soundfile

import skyfuse
from making import write_video
from scenery import sky
from skyfuse.engine.loading import load
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import ROWS, Store
from skyfuse.pipeline.corpus.tables import read_table, write_table
from skyfuse.pipeline.extraction.row_labels import guess_targets
from staging import by_sensor, run_stages

CLASSES = ["background", "balloon", "drone"]
ONE_FOLD = {"split.only_fold": 0, "train.encoders.camera": "mlp"}
TRAINING = [*by_sensor("train"), "pretrain_verifier", "verify", "train_fusion", "calibrate"]


def test_a_folds_transformer_and_threshold_owe_nothing_to_that_fold(site, tmp_path):
    values = ONE_FOLD | {
        "train.encoders.audio": "mlp",
        "train.steps.sound": 60,
        "train.learning_rate": 0.02,
    }
    run_stages(site, "pretrain_sound", "split", values=values)

    def calibration(relabelled_fold):
        root = shutil.copytree(site, tmp_path / str(relabelled_fold))
        corpus = root / "artifacts" / "corpus"
        manifest, rows = read_manifest(corpus / "tables/manifest.csv"), corpus / "audio/real" / ROWS
        changed = (manifest.fold == relabelled_fold) & (manifest.sensor == "audio")
        label = manifest.label.mask(changed, "balloon")
        write_table(manifest.assign(label=label), corpus / "tables/manifest.csv")
        write_table(read_table(rows).assign(label=lambda own: own.recording.map(label)), rows)
        run_stages(root, *TRAINING)
        runtime = load(root / "artifacts/models/fold0.onnx")
        tokens = np.ones((1, runtime.graph.shapes["tokens"][1]), np.float32)
        return runtime.info.decision, runtime.attend(tokens, None)[0].tolist()

    expected = calibration(None)
    assert calibration(0) == expected != calibration(1)


def test_a_model_learns_no_composed_scene_whose_backdrop_it_is_tested_on(prepared_site):
    corpus = Corpus.read(CLASSES, prepared_site / "artifacts/corpus/tables")
    tested, trained = (corpus.recordings("fold0", part)[0] for part in ("test", "train"))
    scenes = [("drawn", -1, -1), ("own photo", 0, -1), ("other photo", 1, -1)]
    scenes += [("own video", 0, tested), ("other video", corpus.manifest.fold[trained], trained)]
    table = pd.DataFrame(scenes, columns=["label", "fold", "recording"])
    assert list(corpus.simulated_for("fold0", table)) == ["drawn", "other photo", "other video"]
    assert len(corpus.simulated_for("release", table)) == 5


def test_a_class_of_ones_own_is_learnt_and_a_sensor_without_recordings_stays_silent(site):
    values = {"train.steps.sound": 80, "train.augment": False}
    run_stages(site, "pretrain_sound", "split", *TRAINING, values=ONE_FOLD | values)
    run_stages(site, *(f"evaluate@fold{fold}" for fold in range(3)), "report")
    figures = json.loads((site / "metrics/test.json").read_text())
    heard = pd.read_csv(site / "plots/predictions.csv").query("sensor == 'audio'")
    chances = heard.groupby(heard.label == "balloon").p_balloon.max()
    assert chances[True] > 5 * chances[False]
    assert (figures["count"], figures["declared_events"]["count"]) == (8, 1)
    assert figures["by_sensor"] == {}
    model = skyfuse.Model(site / "artifacts/models/fold0.onnx")
    seen = model.predict(sky([lambda i: (40 + i, 60)]), sensor="visible", rate=15)
    assert seen.label == "background"


def test_more_folds_than_stages_are_all_scored(site):
    for folder in (site / "data" / "own").glob("*/yard"):
        for number, name in enumerate(("barn", "pond")):
            noise = np.random.default_rng([number, len(folder.parent.name)]).normal(0, 0.1, 16000)
            (folder.parent / name).mkdir()
            tone = np.sin(np.arange(16000) * (0.3 + number + len(folder.parent.name) / 20))
            soundfile.write(folder.parent / name / "a.wav", noise + tone / 2, 8000)
    small = {f"train.encoders.{group}": "mlp" for group in ("camera", "audio", "radar")}
    data = "ingest", "replicate", *by_sensor("extract", "normalize"), "embed", "fuse", "split"
    run_stages(site, *data, "pretrain_sound", *TRAINING, values=small | {"ingest.folds": 4})
    run_stages(site, *(f"evaluate@fold{fold}" for fold in range(3)))
    scored = sorted(path.stem for path in site.glob("artifacts/answers/*/*.csv"))
    assert scored == ["fold0", "fold1", "fold2", "fold3"]


def test_only_the_recordings_affected_are_extracted_again(site, capsys):
    def extracted(values=None):
        run_stages(site, "ingest", "extract@audio", "extract@radar", values=values)
        return [line for line in capsys.readouterr().out.splitlines() if "Extracting" in line]

    changed = extracted({"extract.sensors.radar.trend_degree": 2})
    assert changed == ["Extracting 0 of 21 recordings", "Extracting 3 of 3 recordings"]
    trace = "\n".join(str(step**2 % 71) for step in range(1000))
    (site / "data/own/drone/roof/other.txt").write_text(trace)
    assert extracted() == ["Extracting 0 of 21 recordings", "Extracting 1 of 4 recordings"]


def test_a_long_recording_teaches_only_what_its_label_files_mark(tmp_path):
    for number, scene in enumerate(("gate", "roof", "yard")):
        (folder := tmp_path / "data" / "own" / scene).mkdir(parents=True)
        rng = np.random.default_rng(number)
        soundfile.write(folder / "night.wav", rng.normal(0, 0.1, 12 * 8000), 8000)
        (folder / "night.txt").write_text("3.5\t8\tdrone\n")
        paths = [lambda i, y=60 + 9 * number: (20 + i, y), lambda i: (250 - i / 2, 200)]
        write_video(folder / "day.mkv", sky(paths, frames=240))
        boxes = (f"{i + 1},1,{13 + i},{53 + 9 * number},16,16,1\n" for i in range(135))
        (folder / "day.txt").write_text("".join(boxes))
        (folder / "day.audacity.txt").write_text("0\t4\tballoon\n")
    values = {"classes": CLASSES, "ingest.public": False}
    run_stages(tmp_path, "ingest", "extract@audio", "extract@camera", values=values)
    names = read_manifest(tmp_path / "artifacts/manifest.csv").recording

    def rows(group, name):
        table = Store(tmp_path / "artifacts" / "features" / group).table(ROWS)
        return table[table.recording.map(names) == f"own/gate/{name}"].fillna("?")

    assert rows("audio", "night.wav").label.str[0].tolist() == list("bb?dddd?bbb")
    by_window = rows("camera", "day.mkv").query("view == 'whole'").groupby("window").label.agg(set)
    both = {"balloon", "background"}
    main = ~Store(tmp_path / "artifacts/features/camera").windows.bridging
    assert by_window[main].tolist() == [both, both, {"?"}, {"background"}]


def test_without_boxes_each_windows_best_track_is_the_target_unless_it_is_weak():
    scores = {0: [50, 35, 10], 1: [48, 5], 2: [15, 12], 3: [45]}
    tracks = pd.DataFrame(
        {"recording": 0, "window": window, "label": "drone", "score": score}
        for window, own in scores.items()
        for score in own
    ).assign(bridging=lambda table: table.window == 3)
    assert guess_targets(tracks).fillna("?").str[0].tolist() == list("d?bdbbb?")
