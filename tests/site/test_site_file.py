import pytest

from skyfuse.site.addresses import name_of
from skyfuse.site.alerts.receivers import receivers_of
from skyfuse.site.site_file import SiteFile, site_of
from skyfuse.vocabulary import SkyfuseError

CLASSES = ["background", "bird", "drone"]
SITE = """\
sources:
  roof:
    url: rtsp://admin:hunter2@127.0.0.1/main
    sky: nörth
    masks:
      - [[0, 0.8], [1, 1]]
    thresholds: {drone: 0.7}
  recorder: clips
alerts:
  notify:
    - json://127.0.0.1/hunter2
  mqtt:
    host: 127.0.0.1
    password: 0123
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    (tmp_path / "clips").mkdir()
    monkeypatch.setenv("SECRET", "a@b/c")

    def load(text, encoding="utf-8"):
        (tmp_path / "site.yaml").write_bytes(text.encode(encoding))
        file = SiteFile(tmp_path / "site.yaml")
        file.check_labels(CLASSES)
        receivers_of(file.site.alerts, file.error)
        return file.site

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_site_as_editors_save_it(load, tmp_path, encoding):
    site = load(SITE.replace("\n", "\r\n"), encoding)
    assert site.skies == {"nörth": ["roof"], "recorder": ["recorder"]}
    assert site.sources["roof"].masks == [[(0, 0.8), (1, 0.8), (1, 1), (0, 1)]]
    assert site.sources["roof"].thresholds == {"drone": 0.7}
    assert site.sources["recorder"].address == str(tmp_path / "clips")
    assert site.store == tmp_path / "skyfuse-store"
    assert site.alerts.mqtt.password.get_secret_value() == "0123"
    assert "hunter2" not in repr(site)


def test_a_folder_may_be_called_what_a_device_is(load, tmp_path):
    (tmp_path / "camera").mkdir()
    sources = load("sources: {a: camera, b: mic}").sources
    assert [each.kind for each in sources.values()] == ["folder", "device"]


def test_the_verifier_is_a_mode_or_a_folder_beside_the_file(load, tmp_path):
    named = [load(f"{SITE}verifier: {each}\n").verifier for each in ("off", "cached", "clips")]
    assert named == ["off", "cached", str(tmp_path / "clips")]


def test_a_secret_from_the_environment_is_escaped_only_in_a_login(load):
    site = load(SITE.replace(":hunter2@", ":${SECRET}@").replace("0123", "${SECRET}"))
    assert site.sources["roof"].address == "rtsp://admin:a%40b%2Fc@127.0.0.1/main"
    assert site.alerts.mqtt.password.get_secret_value() == "a@b/c"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("url: rtsp", "url: rtps", "line 3: sources.roof.url: a stream's address must start"),
        ("url: rtsp", "url rtsp", "line 4: this is not YAML"),
        ("url: rtsp", "ulr: rtsp", "line 3: sources.roof.ulr: there is no such setting"),
        ("    sky", "\tsky", "line 4: this is not YAML: indent with spaces"),
        ("0.8", "800", "line 6: sources.roof.masks: Input should be less than or equal to 1"),
        ("0.7", "70%", "line 7: sources.roof.thresholds.drone: Input should be a valid number"),
        ("drone:", "drones:", "line 7: .* flying classes are bird, drone"),
        ("recorder:", "roof:", "line 8: sources.roof: it is given twice"),
        ("r: clips", "r: absent", "line 8: .* no such file or folder"),
        ("r: clips", "r:", "line 8: .* needs a url"),
        ("r: clips", "r: {url: clips, sky: nörth}", "line 8: .* shares no sky"),
        ("json:", "jsno:", "line 11: alerts.notify: Apprise knows no such address"),
        ("0123", "${ABSENT}", "line 14: .* the environment has no ABSENT"),
        ("0123", "!hunter2", "line 14: .* in quotes"),
        ("0123", "*hunter2", "line 14: this is not YAML"),
        ("password: 0123", "password:hunter2: x", "line 14: alerts.mqtt: there is no such setting"),
        ("sources:", "version: 2\nsources:", "line 1: version: this skyfuse reads version 1"),
        (SITE, "", "line 1: it is empty"),
        (SITE, "store: here", "line 1: sources: it is missing"),
        (SITE, "sources: &a [*a]", "nested too deeply"),
    ],
)
def test_an_error_names_its_line_and_no_secret(load, old, new, message):
    with pytest.raises(SkyfuseError, match=message) as caught:
        load(SITE.replace(old, new))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("rtsp://admin:hunter2@camera:554/main", "camera:554"),
        ("rtsp://admin:hun@ter2@camera/main", "camera"),
        ("rtsp://admin:hun/ter2@camera/main", "stream"),
        ("rtsp://camera/user=admin&password=hunter2", "camera"),
        ("http://camera/video?password=hun@ter2", "stream"),
    ],
)
def test_a_streams_name_holds_no_password(address, name):
    assert name_of(address) == name
    assert list(site_of([address] * 2, together=False).sources) == [name, f"{name}-2"]


def test_an_address_on_the_command_line_takes_its_secret_from_the_environment(
    monkeypatch, tmp_path
):
    monkeypatch.setenv("SECRET", "a@b/c")
    monkeypatch.setenv("WHOLE", "rtsp://admin:hunter2@gate/main")
    (file := tmp_path / "${SECRET}.wav").touch()
    site = site_of(["rtsp://admin:${SECRET}@roof/main", "${WHOLE}", str(file)], together=False)
    assert {name: each.address for name, each in site.sources.items()} == {
        "roof": "rtsp://admin:a%40b%2Fc@roof/main",
        "gate": "rtsp://admin:hunter2@gate/main",
        file.name: str(file),
    }
    with pytest.raises(SkyfuseError, match="the environment has no ABSENT"):
        site_of(["rtsp://admin:${ABSENT}@roof/main"], together=False)
