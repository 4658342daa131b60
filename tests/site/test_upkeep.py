"""What a running watch takes from its store: each camera's masks, and the chosen model."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from alerting import running, site_file
from skyfuse.cli import main
from skyfuse.site.cameras import camera_of
from skyfuse.site.running import upkeep
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store import status
from skyfuse.site.store.database import Database
from skyfuse.site.store.sources import known_sources, masking
from watching import HOST, Watch, free_port, until

FORMATS = Path(__file__).parents[1] / "formats"
AREA = [[0, 0.8], [1, 0.8], [1, 1]]


@pytest.mark.parametrize(
    ("first", "second", "unnamed", "named"),
    [
        ("rtsp://a/1", "rtsp://a/2", False, False),
        ("rtsp://a/live?channel=1", "rtsp://a/live?channel=2", False, False),
        ("rtsp://a/1", "rtsp://b/1", False, True),
        ("rtsp://me:old@a/1", "rtsps://you:n@w@A/1/", True, True),
        ("http://a/v?pwd=old&channel=1", "http://a/v?pwd=new&channel=1", True, True),
        (
            "rtsp://a/user=me_password=old_channel=1",
            "rtsp://a/user=me_password=b_channel=1",
            True,
            True,
        ),
        (
            "rtsp://a/user=me_password=old_channel=1",
            "rtsp://a/user=me_password=old_channel=2",
            False,
            False,
        ),
        ("mic:a", "mic:b", False, True),
    ],
)
def test_which_addresses_are_one_camera(first, second, unnamed, named):
    found = [
        len({camera_of("a", SourceSettings(url=url), is_named) for url in (first, second)}) == 1
        for is_named in (False, True)
    ]
    assert found == [unnamed, named]


def test_masks_stay_with_their_camera_among_the_streams_of_a_host(tmp_path):
    host = f"{HOST}:{free_port()}"

    def watched(*paths):
        urls = (f"http://{host}/{path}" for path in paths)
        with Watch(*urls, "--store", tmp_path, "--listen", "off") as watch:
            watch.next("health")
            watch.stop()
        return known_sources(Database(tmp_path, create=False))

    (source,) = watched("roof")
    Database(tmp_path, create=False).write(masking(source["camera"], [AREA]))
    found = [(each["name"], each["masks"]) for each in watched("gate", "roof")]
    assert found == [(host, []), (f"{host}-2", [AREA])]


def use(folder, *arguments):
    return CliRunner().invoke(main, ["use", "--store", str(folder / "store"), *map(str, arguments)])


def test_a_refused_model_is_never_named_as_in_use_and_going_back_deletes_nothing(tmp_path):
    given = shutil.copy(FORMATS / "model-3" / "model.onnx", tmp_path / "site.onnx")
    with running(site_file(tmp_path)) as site:
        assert use(tmp_path, given).stdout == "In use: site.onnx\n"
        refused = use(tmp_path, FORMATS / "model-1" / "model.onnx")
        assert (refused.exit_code, refused.stdout) == (1, "In use: site.onnx\n")
        assert "cannot use model.onnx: it reads its sensors in another way" in refused.stderr
        assert status.stored_status(site.store.database).refusal in use(tmp_path).stderr
        assert use(tmp_path, "--back").stdout == "In use: site.onnx\n"
        back = use(tmp_path, "--back")
        assert (back.stdout, site.service.status().refusal) == ("In use: the shipped model\n", None)
    assert Path(back.stderr.split("stays at ")[1].strip()).read_bytes() == given.read_bytes()
    assert status.stored_status(site.store.database) is None


def test_a_watch_that_cannot_write_reads_as_stale_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(status, "STALE_S", 2)
    with running(site_file(tmp_path)) as site:
        database = Database(tmp_path / "store", create=False)
        with database.alone():
            site.announce("a")
            until(lambda: status.stored_status(database).stale)
        until(lambda: not status.stored_status(database).stale)


def test_a_watch_that_hangs_says_so_on_its_own_page(tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "STALE_S", 1)
    with running(site_file(tmp_path)) as site:
        with site.service._alerts._lock:
            until(lambda: site.service.status().stale)
        until(lambda: not site.service.status().stale)
