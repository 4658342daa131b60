"""What users stored opens in every later release. The fixtures beside this file never change."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import frozen_recordings
import skyfuse
from alerting import running, site_file
from scenery import sky
from skyfuse.engine.earlier.info import LAST_EARLIER
from skyfuse.engine.model_file import FORMAT_VERSION
from skyfuse.files import file_digest
from skyfuse.labels.catalogue import Entry, read_catalogue
from skyfuse.site.settings import SITE_VERSION
from skyfuse.site.site_file import SiteFile
from skyfuse.site.sources.ledger import Ledger, Version
from skyfuse.site.store.database import Database
from skyfuse.site.store.models import Models
from skyfuse.site.store.schema import MIGRATIONS
from skyfuse.site.store.sources import known_sources, stored_picture
from skyfuse.site.store.store import open_store
from skyfuse.teach.fitter import Fitter, is_superseded
from skyfuse.teach.material import from_folder
from skyfuse.teach.teaching import teach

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
def test_a_stored_model_gives_the_labels_that_it_gave(models, recordings, version, name):
    assert models[version].runtime.info.format_version == version
    found, stored = models[version].predict(recordings / name), ANSWERS[version][name]
    assert (found.sensors, found.label) == ([stored["sensor"]], stored["label"])
    # An earlier format runs under today's tracker and rule, which weigh its evidence differently.
    tolerance = 0.02 if version > LAST_EARLIER else 0.2
    shares = list(found.probabilities.values())
    assert shares == pytest.approx(stored["probabilities"], abs=tolerance)
    segments = [[each.start_s, each.end_s, each.label] for each in found.segments]
    assert all(segment in segments for segment in stored["segments"])
    if version > LAST_EARLIER:
        # In logs, so that a change to the features shows even where the model is sure.
        windows = np.log(found.timeline.fused + 1e-3)
        assert windows == pytest.approx(np.log(np.add(stored["windows"], 1e-3)), abs=0.15)


def test_format_1_keeps_sight_of_a_speck_over_buildings(models):
    frames = sky([lambda frame: (100 + 2 * frame, 25)], trees=True)
    for left in range(10, 280, 75):
        frames[:, 70:120, left : left + 50], frames[:, 165:215, left : left + 50] = 170, 20
    tracks = models[1].runtime.info.features.front_end("thermal").describe(frames)
    assert (np.nanmedian(tracks.boxes[..., 1], axis=1) < 40).sum() == 1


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


@pytest.mark.parametrize("version", range(1, SITE_VERSION + 1))
def test_a_stored_site_file_keeps_every_setting(version, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", "a@b")
    folder = HERE / f"site-{version}"
    site = SiteFile(folder / "site.yaml").site
    roof, recorder, alerts = site.sources["roof"], site.sources["recorder"], site.alerts
    assert (site.store, site.model) == (folder / "events", folder / "own.onnx")
    assert site.skies == {"north": ["roof", "mast"], "recorder": ["recorder"], "gate": ["gate"]}
    assert roof.address == "rtsps://admin:a%40b@192.0.2.20/main"
    assert (roof.sensor, roof.sound, roof.verify_tls) == ("thermal", False, False)
    assert (roof.thresholds, [len(area) for area in roof.masks]) == ({"drone": 0.7}, [4, 3])
    assert (recorder.rate, recorder.time_zone.key, recorder.silent_s) == (5000, "Europe/Oslo", 60)
    assert (alerts.labels, alerts.faults, alerts.cool_down_s) == (["drone", "bird"], False, 10)
    assert (len(alerts.notify), site.clips.max_gb, site.clips.max_days) == (1, 0.5, 7)
    mqtt = alerts.mqtt.model_dump(exclude={"password"})
    assert list(mqtt.values()) == ["192.0.2.10", 8884, "sky", True, "sites/north", "ha"]


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_stored_store_keeps_its_events_its_files_and_its_alerts(version, tmp_path):
    shutil.copytree(HERE / f"store-{version}", tmp_path / "store")
    store = open_store(tmp_path / "store")
    stored = map(json.loads, (store.folder / "events.jsonl").read_text().splitlines())
    for event, record in zip(store.database.events(), stored, strict=True):
        assert event.to_dict(Path()).items() >= record.items()
        assert all((store.folder / record[name]).stat().st_size for name in ("snapshot", "clip"))
    ((size, changed_ns),) = store.database.rows("SELECT size, changed_ns FROM files")
    ledger, judged = Ledger(store, "recorder", tmp_path), tmp_path / "20260701_120000Z.mp4"
    assert ledger.is_done(judged, Version(size, changed_ns, ""))
    sent = []
    receiver = SimpleNamespace(name="json-1", send=lambda alert, _: sent.append(alert["title"]))
    with running(site_file(tmp_path), [receiver]):
        pass
    assert sent == ["Drone at recorder", *["Drone at gate"] * (version > 2)]


@pytest.mark.parametrize("version", range(2, len(MIGRATIONS) + 1))
def test_a_store_keeps_its_masks_its_pictures_and_its_model(tmp_path, version):
    database = Database(shutil.copytree(HERE / f"store-{version}", tmp_path / "store"), False)
    (source,) = known_sources(database)
    assert (source["name"], source["masks"]) == ("recorder", [[[0, 0.8], [1, 0.8], [1, 1]]])
    assert stored_picture(database, "recorder").startswith(b"\xff\xd8")
    models, taught = Models(database), HERE / "model-3" / "model.onnx"
    assert [choice.name for choice in models.history()] == ["site.onnx", "the shipped model"]
    assert models.to_start_with(taught) == database.folder / f"models/{file_digest(taught)}.onnx"
    assert [choice.name for choice in models.set_aside()] == ["earlier.onnx"] * (version > 2)
    with running(site_file(tmp_path, ["recorder"])) as site:
        assert site.service._upkeep.views.drawn == {"recorder": source["masks"]}
    assert known_sources(database)[0]["masks"] == source["masks"]


def test_an_earlier_model_gives_way_only_if_a_store_holds_all_that_it_was_taught():
    def superseded(version, in_store):
        return is_superseded(HERE / f"model-{version}" / "model.onnx", lambda key: in_store)

    assert superseded(2, False) and superseded(3, True)
    assert not superseded(3, False) and not superseded(FORMAT_VERSION, True)


@pytest.mark.parametrize("version", FORMATS[2:])
def test_a_taught_model_is_taught_further_and_keeps_its_lessons(recordings, tmp_path, version):
    (tmp_path / "site" / "hiss").mkdir(parents=True)
    shutil.copy(recordings / "hiss.wav", tmp_path / "site" / "hiss")
    fitter = Fitter(HERE / f"model-{version}" / "model.onnx")
    material = from_folder(tmp_path / "site", [*CLASSES, "hiss"], print)
    teach(fitter, material, tmp_path / "m.onnx", 1, print)
    model, names = (
        skyfuse.Model(tmp_path / "m.onnx"),
        ("hiss.wav", "rotor.wav", "thermal-quadcopter.mkv"),
    )
    assert [model.predict(recordings / name).label for name in names] == ["hiss", "mill", "kite"]
