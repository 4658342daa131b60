"""The review page's server, and what it does to a store and to a watch."""

import http.client
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from making import write_sound
from reviewing import NOON, add_events, page_of, serving
from skyfuse.cli import main
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import SHIPPED, write_model
from skyfuse.files import file_digest
from skyfuse.labels.folders import find_labelled
from skyfuse.pipeline.ingest.manifest import describe
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.teaching import site_scenes
from skyfuse.read import open_as_one
from skyfuse.site.settings import ClipSettings
from skyfuse.site.store.database import Database
from skyfuse.site.store.models import Models
from skyfuse.site.store.status import LOCK
from skyfuse.site.store.store import Store
from stand_in import CLASSES
from tools.watched import ffmpeg
from watching import (
    AT_ONCE,
    HOST,
    Watch,
    free_port,
    judged,
    patched,
    played,
    skyfuse,
    stored,
    until,
)

TAUGHT = Path(__file__).parents[1] / "formats/model-3/model.onnx"
EVENTS = [("a", 0, "drone", "roof"), ("b", 1, "bird", "roof"), ("c", 2, "drone", "roof 2")]


@pytest.fixture
def page(tmp_path):
    add_events(tmp_path / "store", *EVENTS)
    with serving(tmp_path / "store") as client:
        yield client


@pytest.fixture(scope="module")
def unchanging(tmp_path_factory):
    """A page for the tests in which nothing may be changed."""
    add_events(store := tmp_path_factory.mktemp("store"), *EVENTS)
    with serving(store) as client:
        yield client


@pytest.fixture(scope="module")
def predicted(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bird feeder")
    shutil.copy(clips / "pass.mp4", folder / "20260701_120000Z.mp4")
    shutil.copy(clips / "hiss.wav", folder)
    np.savetxt(
        folder / "r.txt", np.degrees(simulate_phase("drone", 3000, np.random.default_rng(0)))
    )
    for _ in range(2):
        skyfuse("predict", folder, "--store", folder / "store", check=True)
    return folder / "store"


def test_events_are_filtered_reviewed_and_taken_back(page, tmp_path):
    assert page.ids() == ["c", "b", "a"]
    assert page.ids(since=NOON + 5, until=NOON + 3601, source="roof") == ["b", "a"]
    answer = page.api("reviews", {"labels": {"a": "Nothing", "b": " Red  Kite", "gone": "bird"}})
    assert answer["undo"] == {"a": None, "b": None}
    assert [each["review"] for each in stored(tmp_path / "store")] == [
        "background",
        "red kite",
        None,
    ]
    assert (page.ids(label="drone"), page.ids(label="red kite")) == (["c"], ["b"])
    assert (page.ids(reviewed="true"), page.ids(reviewed="false")) == (["b", "a"], ["c"])
    assert page.api("reviews", {"labels": {"c": "red kites"}})["labels"] == {"c": "red kite"}
    page.api("reviews", {"labels": answer["undo"]})
    assert page.ids(reviewed="true") == ["c"]


def test_a_review_that_was_not_seen_is_not_overwritten(page):
    page.api("reviews", {"labels": {"a": "bird"}})
    late = {"labels": {"a": "airplane", "b": "airplane"}, "seen": {"a": None, "b": None}}
    answer = page.ask("api/reviews", late)
    assert (answer.status_code, answer.json()["conflicts"]) == (409, {"a": "bird"})
    assert page.ids(reviewed="true") == ["a"]
    page.api("reviews", {"labels": {"a": "bird"}, "seen": {"a": None}})
    page.api("reviews", late | {"seen": {"a": "bird", "b": None}})
    assert page.ids(label="airplane") == ["b", "a"]


def test_number_keys_stay_with_their_labels(page, tmp_path):
    keys = page.api("names")["keys"]
    assert keys == {"1": "airplane", "2": "bird", "3": "drone", "4": "helicopter"}
    for event, label in (("a", "wasp"), ("b", "moth"), ("c", "ant"), ("b", None), ("b", "bat")):
        page.api("reviews", {"labels": {event: label}})
    assert page.api("names")["keys"] == (keys := keys | {"5": "wasp", "7": "ant", "8": "bat"})
    Models(Database(tmp_path / "store", create=False)).use(TAUGHT)
    with serving(tmp_path / "store") as again:
        assert again.api("names")["keys"] == keys | {"9": "kite", "6": "mill"}


def test_a_verdict_goes_when_the_model_changes(predicted, tmp_path):
    store = shutil.copytree(predicted, tmp_path / "store")
    with serving(store) as page:
        page.api("reviews", {"labels": (labels := dict.fromkeys(page.ids(), "drone"))})
        page.api("model", {"action": "teach"})
        until(lambda: page.api("state")["teaching"]["state"] != "running")
        page.api("reviews", {"labels": labels})
        assert page.api("state")["teaching"]["state"] == "done"
        Models(Database(store, create=False)).use(TAUGHT)
        assert "the model has changed" in page.ask("api/model", {"action": "use"}).text
        outdated = {"state": "outdated", "why": "the model has changed"}
        assert page.api("state")["teaching"] == outdated


def test_paging_loses_no_event_of_one_moment(page, tmp_path):
    add_events(tmp_path / "store", *((f"n{n:03}", 5, "drone", "roof") for n in range(120)))
    found = page.api("events")
    listed = found["events"]
    while found["more"]:
        found = page.api("events", before_start=listed[-1]["start"], before_id=listed[-1]["id"])
        listed += found["events"]
    assert len({each["id"] for each in listed}) == len(listed) == found["count"] == 123


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("reviews", {"labels": {"a": "bird", "b": "../../etc"}}),
        ("reviews", {"labels": {"a": "=1+1"}}),
        ("reviews", {"labels": {"a": ""}}),
        ("reviews", {"labels": {"a": "thermal"}}),
        ("reviews", {"labels": {"a": "not a drone"}}),
        ("reviews", {"labels": ["a"]}),
        ("masks", {"source": "roof", "masks": [[[0, 0], [2, 1]]]}),
        ("model", {"action": "use"}),
        ("model", {"action": "back"}),
        ("events?since=nan", None),
    ],
)
def test_a_bad_request_says_why_and_changes_nothing(unchanging, path, body):
    answer = unchanging.ask(f"api/{path}", body)
    assert answer.status_code == 400 and len(answer.json()["error"]) > 10
    assert unchanging.ids(reviewed="true") == []


def test_other_sites_can_neither_read_nor_post(page):
    marking = {"labels": {"a": "bird"}}
    foreign = {"Host": "example.invalid"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}
    for headers in (*foreign, {"Origin": f"http://{HOST}:1"}):
        assert page.ask("api/events", headers=headers).status_code == 403
        assert page.ask("api/reviews", marking, headers=headers).status_code == 403
    form = page.session.post(f"{page.address}api/reviews", '{"labels": {"a": "bird"}}')
    assert (form.status_code, page.ids(reviewed="true")) == (415, [])
    linked = page.ask("", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.ok and "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]


def test_only_the_stores_own_media_are_served(page, tmp_path):
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "store" / "link.mp4").symlink_to(tmp_path / "secret")
    (tmp_path / "store" / "own.mp4").write_text("0123456789")
    database = Database(tmp_path / "store", create=False)
    names = "link.mp4", "../secret", str(tmp_path / "secret")
    adding = "INSERT INTO media (path, event, kind, made, bytes) VALUES (?, 'a', 'clip', 0, 6)"
    database.write(*((adding, [name]) for name in (*names, "own.mp4")))
    for name in (*names, "events.sqlite", "..%2fsecret", "../static/../app.py"):
        connection = http.client.HTTPConnection(HOST, page.port)
        connection.request("GET", f"/media/{name}")
        assert connection.getresponse().status in (308, 400, 404), name
    assert page.ask("media/own.mp4", headers={"Range": "bytes=2-4"}).text == "234"


def test_any_address_but_loopback_needs_a_password(tmp_path, monkeypatch):
    monkeypatch.delenv("SKYFUSE_PASSWORD", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    add_events(tmp_path, *EVENTS)
    for listen in ("0.0.0.0:8470", "[::]:8470", "site.invalid:8470"):
        result = CliRunner().invoke(main, ["review", "--store", tmp_path, "--listen", listen])
        assert (result.exit_code, "set a password" in result.output) == (2, True)


def test_a_password_guards_everything(tmp_path):
    add_events(tmp_path, *EVENTS)
    with serving(tmp_path, env=os.environ | {"SKYFUSE_PASSWORD": "sésame"}) as page:
        paths = "", "static/main.js", "api/events", "media/a", "picture?source=roof"
        assert {page.ask(path).status_code for path in paths} == {401}
        right = b"anyone", "sésame".encode()
        assert page.ask("api/events", auth=right, headers={"Host": "site.invalid"}).ok
        assert page.ask("api/events", auth=("anyone", "sesame")).status_code == 401
        assert page.ask("api/reviews", {"labels": {"a": "bird"}}, auth=right).ok


def test_a_site_file_gives_the_page_its_address_and_password(tmp_path):
    (tmp_path / "recorder").mkdir()
    lines = (
        "sources: {gate: recorder}",
        f"review: {{listen: {(port := free_port())}, password: 0123}}",
    )
    (tmp_path / "site.yaml").write_text("\n".join(lines))
    with Watch("--config", tmp_path / "site.yaml") as watch:
        page = page_of(watch)
        assert (page.port, page.ask("api/state").status_code) == (port, 401)
        assert page.ask("api/state", auth=("", "0123")).json()["sources"][0]["name"] == "gate"


def test_predict_adds_each_event_once_with_its_clip(predicted):
    seen, radar = stored(predicted)
    assert seen["label"] == "drone"
    assert seen["start"] in ("2026-07-01T12:00:05.000Z", "2026-07-01T12:00:06.000Z")
    assert seen["sensors"] == ["audio", "thermal"] == list(seen["said"])
    assert all(own["drone"] > 0.5 for own in seen["said"].values())
    assert played(seen["clip"]).keys() == {"h264", "aac"}
    assert seen["tracks"][0]["size"] == [320, 256]
    assert (radar["sensors"], radar["clips"]) == (["radar"], [])
    assert seen["snapshot"] and radar["snapshot"]


def test_a_reviewed_clip_outlasts_every_limit_and_is_exported(predicted, tmp_path):
    store = shutil.copytree(predicted, tmp_path / "store")
    seen, radar = stored(store)

    def pruned():
        Store(Database(store, create=False), ClipSettings(max_gb=1e-9, max_days=1e-9)).prune()
        return sorted(path.parent.name for path in store.glob("*/2*"))

    with serving(store) as page:
        page.api("reviews", {"labels": {seen["id"]: "helicopter"}})
        assert pruned() == ["clips", "snapshots"]
        page.api("reviews", {"labels": {radar["id"]: "drone"}})
        exported = skyfuse("review", "--store", store, "--export", tmp_path / "own", check=True)
        assert "Skipped 1 reviewed events that have no clip" in exported.stderr
        assert skyfuse("review", "--store", store, "--export", tmp_path / "own").returncode == 1
        page.api("reviews", {"labels": {seen["id"]: None}})
        assert pruned() == []

    (sound, video), skipped = find_labelled(tmp_path / "own", CLASSES)
    table = describe([(each.entry, each.path) for each in (sound, video)], tmp_path, tmp_path)
    assert (list(table.sensor), set(table.label), skipped) == (
        ["audio", "thermal"],
        {"helicopter"},
        [],
    )
    assert table.scene.nunique() == 1
    before, during, _ = sound.marks.spans
    assert (before.label, during.label) == ("?", "helicopter")
    assert during.end_s - during.start_s == pytest.approx(seen["end_s"] - seen["start_s"])
    times_s, _, places = video.marks.timed("helicopter", open_as_one(video.path))
    first = seen["tracks"][0]["boxes"][0]
    assert [times_s[0] - during.start_s, *places[0]] == pytest.approx(first, abs=0.3)


def test_a_watch_learns_from_the_page_changes_its_model_and_goes_back(tmp_path):
    (recorder := tmp_path / "recorder").mkdir()
    rng, store = np.random.default_rng(0), tmp_path / "store"

    def record(watch, *hours):
        for hour in hours:
            sound = site_scenes.heard(site_scenes.fans, rng)
            write_sound(tmp_path / "a.wav", sound, rate=site_scenes.SOUND_RATE)
            (tmp_path / "a.wav").rename(recorder / f"20260701_{hour:02}0000Z.wav")
        until(lambda: judged(store) == len(list(recorder.iterdir())), watch.story)

    def changed(watch, count):
        until(lambda: "".join(watch.log).count("Changing to") == count, watch.story)

    with Watch(recorder, "--store", store, "--listen", "0") as watch:
        page, database = page_of(watch), Database(store, create=False)
        record(watch, *range(8))
        until(lambda: len(watch.of("end")) == len(watch.of("start")) >= 6, watch.story)
        assert watch.of("end")[0]["said"]["audio"]["drone"] > 0.5
        page.api("reviews", {"labels": dict.fromkeys(page.ids(), "fan")})
        page.api("model", {"action": "teach"})
        until(lambda: page.api("state")["teaching"]["state"] != "running")
        assert page.api("state")["teaching"]["recommended"]
        page.api("model", {"action": "use"})
        changed(watch, 1)
        record(watch, 10)
        assert watch.next("end", "fan")["model"] == file_digest(Models(database).path())
    with Watch(recorder, "--store", store, "--listen", "off") as watch:
        record(watch, 11)
        watch.next("end", "fan")
        skyfuse("use", "--back", "--store", store, check=True)
        changed(watch, 1)
        record(watch, 12)
        assert watch.next("end", "drone")["model"] == file_digest(SHIPPED)
    assert len(list((store / "models").iterdir())) == 1


def test_a_stream_goes_on_under_a_replaced_model_and_outlasts_a_damaged_one(clips, tmp_path):
    given = tmp_path / "site.onnx"
    shutil.copy(SHIPPED, given)
    command = ffmpeg("-stream_loop -1 -i", clips / "pass.wav", "-f nut -")
    options = "--store", tmp_path / "store", "--model", given, "--listen", "off"
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as source,
        Watch("-", *options, stdin=source.stdout) as watch,
    ):
        watch.next("end", "drone", model=file_digest(SHIPPED))
        given.write_text("half a model")
        until(lambda: "is damaged" in "".join(watch.log), watch.story)
        shutil.copy(newer := TAUGHT.parents[1] / "model-5/model.onnx", given)
        event = watch.next("end", "drone", model=file_digest(newer))
        source.kill()
    assert "mill" in event["said"]["audio"]


def wait_for_upkeep(store):
    """A watch touches its lock after each look at the store. One look may have begun already."""
    touches = set()
    until(lambda: touches.add((store / LOCK).stat().st_mtime_ns) or len(touches) > 2)


def test_a_drawn_mask_holds_without_a_restart(clips, tmp_path):
    (recorder := tmp_path / "recorder").mkdir()
    shutil.copy(clips / "drone.mp4", recorder / "20260701_120000Z.mp4")
    store = tmp_path / "store"
    with Watch(recorder, "--store", store, "--listen", "0", program=patched(AT_ONCE)) as watch:
        page = page_of(watch)
        watch.next("end", "drone")
        (source,) = until(lambda: [s for s in page.api("state")["sources"] if s["is_camera"]])
        assert source["state"] == "ok" and page.api("state")["watched"]
        assert page.ask("picture", params={"source": source["name"]}).content[:2] == b"\xff\xd8"
        page.api("masks", {"source": source["name"], "masks": [[[0, 0], [1, 1]]]})
        wait_for_upkeep(store)
        shutil.copy(clips / "drone.mp4", tmp_path)
        (tmp_path / "drone.mp4").rename(recorder / "20260701_130000Z.mp4")
        until(lambda: judged(store) == 2, watch.story)
        watch.stop()
    assert len(stored(store)) == 1


def test_a_chosen_model_holds_until_the_watch_is_given_another(tmp_path):
    graph, info = SHIPPED.read_bytes(), load(SHIPPED).info
    models, given = Models(Database(tmp_path, create=True)), tmp_path / "given.onnx"

    def rewrite(number):
        write_model(given, graph, info.model_copy(update={"trained_on": [str(number)]}))

    def in_use(path):
        return load(models.to_start_with(path)).info.trained_on

    rewrite(0)
    models.follow(given)
    rewrite(1)
    assert in_use(given) == ["1"]
    models.follow(given)
    models.go_back()
    assert (in_use(given), in_use(None)) == (["0"], info.trained_on)
    (left,) = models.set_aside()
    models.use_again(left.number)
    assert (in_use(given), models.set_aside()) == (["1"], [])
