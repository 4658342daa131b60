import pytest

from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.params import IngestSettings
from skyfuse.vocabulary import SENSORS
from tools.simulated_corpus import simulate_corpus


def test_the_corpus_is_ingested_as_simulated_with_every_sensor_in_every_fold(tmp_path):
    simulate_corpus(tmp_path, clips=1, seconds=1, labels=["drone"])
    manifest = build_manifest(tmp_path, ["drone"], IngestSettings(), tmp_path / "cache")
    assert manifest.simulated.all()
    assert manifest.sha256.is_unique
    assert manifest.groupby("fold").sensor.agg(set).to_list() == [set(SENSORS)] * 3


def test_real_recordings_are_never_overwritten(tmp_path):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/clip.wav").touch()
    with pytest.raises(FileExistsError):
        simulate_corpus(tmp_path)
    assert not (tmp_path / "catalogue.csv").exists()
