import csv
import json
import sqlite3
import threading
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from skyfuse.cli import main
from skyfuse.site.alerts import alerts as policy
from skyfuse.site.alerts.outbox import Outbox
from skyfuse.site.clerk import Clerk
from skyfuse.site.health import Condition
from skyfuse.site.settings import AlertSettings, ClipSettings
from skyfuse.site.store import shelf
from skyfuse.site.store.database import saving
from skyfuse.site.store.events import Event
from skyfuse.site.store.store import Store

NOON = 1782907200.0


def event(name, start=NOON, label="drone", sky="north", source="roof", **more):
    return Event(name, sky, start, start + 10, label, 0.9, "abc", sources=[source], **more)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path, ClipSettings(max_gb=3.5e-6, max_days=2), (faults := []).append)
    store.faults = faults
    yield store
    store.close()


def add_clip(store, name, age_days):
    (store.folder / name).write_bytes(bytes(1000))
    columns, made = "path, event, kind, made, bytes", time.time() - age_days * 86400
    store.write((f"INSERT INTO media ({columns}) VALUES (?, 'e', 'clip', ?, 1000)", [name, made]))


def clips_left(store):
    store.shelf.prune()
    return sorted(path.stem for path in store.folder.glob("*.mp4"))


def test_the_oldest_clips_go_first_and_only_ours(store, monkeypatch):
    for name, age_days in {"old": 3, "replaced": 4, "b": 1}.items():
        add_clip(store, f"{name}.mp4", age_days)
    for name in ("replaced.mp4", "stranger.mp4"):
        (store.folder / name).write_text("mine")
    assert clips_left(store) == ["b", "replaced", "stranger"]
    for name, age_days in {"c": 0.5, "a": 1.5, "d": 0}.items():
        add_clip(store, f"{name}.mp4", age_days)
    assert clips_left(store) == ["b", "c", "d", "replaced", "stranger"]

    def nearly_full(folder):
        free = shelf.KEPT_FREE_BYTES + 3 - len(list(folder.glob("*.mp4")))
        return SimpleNamespace(free=free, total=10**12)

    monkeypatch.setattr(shelf.shutil, "disk_usage", nearly_full)
    assert clips_left(store) == ["d", "replaced", "stranger"]


class Desk:
    """A clerk whose alerts go to a list, on a clock that the test sets."""

    name = "list"

    def __init__(self, store, monkeypatch, **settings):
        self.now_s, self.sent, self.lines = 1000.0, [], []
        clocks = SimpleNamespace(monotonic=lambda: self.now_s, time=lambda: NOON + self.now_s)
        monkeypatch.setattr(policy, "time", clocks)
        self.outbox = Outbox(self, store, print)
        self.alerts = policy.Alerts(AlertSettings(**settings), store, [self.outbox], None)
        self.clerk = Clerk(store, self.alerts, {}, self.lines.append, print)

    def send(self, alert, snapshot):
        self.sent.append(alert["title"])
        return "refused" not in alert["title"]

    def delivered(self, after_s=0):
        self.now_s += after_s
        self.alerts.tick()
        self.outbox.close()
        (thread := threading.Thread(target=self.outbox.run)).start()
        thread.join()
        sent, self.sent = self.sent, []
        return sent


def test_a_cool_down_puts_off_the_alert_of_a_drone_that_stays(store, monkeypatch):
    desk = Desk(store, monkeypatch)
    for each in (event("1"), event("1"), event("2", label="bird"), event("3", sky="south")):
        desk.clerk.announce("update", each, NOON, None)
    assert desk.delivered() == ["Drone at north", "Drone at south"]
    desk = Desk(store, monkeypatch)
    desk.clerk.announce("start", event("4"), NOON, None)
    assert desk.delivered(61) == []
    for _ in range(2):
        desk.clerk.announce("update", event("4"), NOON, None)
        desk.now_s += 61
    assert desk.delivered() == ["Drone at north"]


def test_a_fault_is_alerted_unless_it_is_a_blip_and_is_never_lost_to_the_cool_down(
    store, monkeypatch
):
    desk = Desk(store, monkeypatch)
    story = [("down", 2), ("ok", 9), ("frozen", 9), ("down", 9), ("ok", 9), ("silent", 9)]
    found = []
    for state, lasts_s in story:
        desk.clerk.health("roof", Condition(state))
        found.append(desk.delivered(lasts_s))
    assert found == [[], [], ["roof is frozen"], [], ["roof works again"], []]
    assert desk.delivered(60) == ["roof is silent"]


def test_an_alert_that_is_refused_holds_up_no_other(store, monkeypatch):
    desk = Desk(store, monkeypatch)
    for sky in ("refused", "a", "b"):
        desk.clerk.announce("start", event(sky, sky=sky), NOON, None)
    assert set(desk.delivered()) == {"Drone at refused", "Drone at a", "Drone at b"}
    assert Desk(store, monkeypatch).delivered() == ["Drone at refused"]


def test_a_full_disk_stops_no_alert_and_its_events_are_saved_later(store, monkeypatch):
    desk = Desk(store, monkeypatch)
    store.database.rows("PRAGMA max_page_count = 1")
    desk.clerk.announce("start", event("1", tracks=["x" * 10**5]), NOON, None)
    assert (desk.delivered(), len(desk.lines)) == (["Drone at north"], 1)
    assert "disk is full" in store.faults[-1]
    store.database.rows("PRAGMA max_page_count = 10000")
    store.write()
    assert ([each.id for each in store.database.events()], store.faults[-1]) == (["1"], None)
    assert Desk(store, monkeypatch).delivered() == []


def events(store, *options):
    return CliRunner().invoke(main, ["events", "--store", str(store), *options])


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("", "abc"),
        ("--label Drone", "ac"),
        ("--source roof --source gate", "ab"),
        ("--source south --label drone", "c"),
        ("--since 2026-07-01T12:00:05 --until 2026-07-01T15:30+02:00", "ab"),
        ("--since 1h", "c"),
    ],
)
def test_events_are_found_by_time_source_and_label(store, options, ids):
    bird = event("b", NOON + 3600, "bird", source="gate")
    store.write(*map(saving, [event("c", time.time(), sky="south", source="=x"), bird, event("a")]))
    lines = events(store.folder, "--json", *options.split()).stdout.splitlines()
    assert "".join(json.loads(line)["id"] for line in lines) == ids


def test_names_stay_text_in_the_table_and_the_csv(store):
    store.write(saving(event("a", source='=cmd("x",1)\x1b', state="ended")))
    (row,) = csv.DictReader(events(store.folder, "--csv").stdout.splitlines())
    assert (row["sources"], row["start"]) == ('\'=cmd("x",1)\\x1b', "2026-07-01T12:00:00.000Z")
    expected = ["2026-07-01T12:00:00Z", "0:10.0", "drone", "90%", "a", '=cmd("x",1)\\x1b']
    assert events(store.folder).stdout.splitlines()[1].split() == expected


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a store"),
        ("CREATE TABLE a (b)", "another program's"),
        ("PRAGMA user_version = 99", "Upgrade"),
    ],
)
def test_what_is_no_store_of_ours_is_left_alone(tmp_path, script, message):
    if script:
        sqlite3.connect(tmp_path / "events.sqlite").executescript(script).connection.close()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = events(tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
