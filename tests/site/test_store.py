import csv
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from alerting import NOON, event, running, site_file
from making import ffmpeg
from reviewing import page_of
from skyfuse.cli import main
from skyfuse.site.settings import ClipSettings
from skyfuse.site.store import clock, queued, retention
from skyfuse.site.store.database import Database, saving
from skyfuse.site.store.schema import APPLICATION_ID
from skyfuse.site.store.store import Store
from watching import HOST, LONGER_S, PATIENCE_S, Watch, Web, stored, until

STORE_2 = Path(__file__).parents[1] / "formats" / "store-2"
LIMITS = ClipSettings(max_gb=3.5e-6, max_days=2)
DAY_S = 86400
# Root may write anywhere, unless it gives that up.
POWERLESS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def store(tmp_path):
    return Store(Database(tmp_path, create=True), LIMITS)


@pytest.fixture
def web():
    with Web() as web:
        web.start()
        web.notify = {"notify": [f"http://{HOST}:{web.port}/"], "cool_down_s": 0}
        yield web


def add_clip(store, name, age_days):
    (store.folder / name).write_bytes(bytes(1000))
    columns, made = "path, event, kind, made, bytes", store.retention.clock.now() - age_days * DAY_S
    store.write((f"INSERT INTO media ({columns}) VALUES (?, 'e', 'clip', ?, 1000)", [name, made]))


def clips_left(store):
    store.retention.prune()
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
        free = retention.KEPT_FREE_BYTES + 3 - len(list(folder.glob("*.mp4")))
        return SimpleNamespace(free=free, total=10**12)

    monkeypatch.setattr(retention.shutil, "disk_usage", nearly_full)
    assert clips_left(store) == ["d", "replaced", "stranger"]


def test_no_step_of_the_clock_deletes_a_clip_and_time_that_passes_does(store, monkeypatch):
    now = SimpleNamespace(wall=time.time(), steady=time.monotonic())
    clocks = SimpleNamespace(time=lambda: now.wall, monotonic=lambda: now.steady)
    monkeypatch.setattr(clock, "time", clocks)
    monkeypatch.setattr(clock, "BOOT_ID", boot := store.folder / "boot")

    def restarted(name):
        boot.write_text(name)
        (own := Store(store.database, LIMITS)).prune()
        own.write(own.retention.clock.noting())
        return own

    add_clip(store := restarted("first"), "a.mp4", 0)
    now.wall += 40 * DAY_S
    assert clips_left(store) == ["a"]
    now.steady += 1.5 * DAY_S
    assert clips_left(restarted("first")) == ["a"]
    now.wall, now.steady = 0, 30
    add_clip(store := restarted("second"), "b.mp4", 0)
    now.wall = time.time() + 400 * DAY_S
    assert clips_left(store) == ["a", "b"]
    now.steady += 0.6 * DAY_S
    assert clips_left(store) == ["b"]


def ids(folder):
    return [each.id for each in Database(folder, create=False).events()]


@pytest.mark.parametrize(
    "hold", ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE", "BEGIN; SELECT * FROM events"]
)
def test_an_alert_does_not_wait_for_a_store_that_another_program_holds(
    tmp_path, web, hold, monkeypatch
):
    monkeypatch.setattr(queued, "WRITE_WAIT_S", LONGER_S)
    path = site_file(tmp_path, **web.notify)
    with (
        running(path) as site,
        closing(sqlite3.connect(tmp_path / "store/events.sqlite", PATIENCE_S)) as db,
    ):
        db.executescript(hold)
        site.announce("a")
        until(lambda: web.alerts("event"))
        db.rollback()
    assert (site.ok, ids(tmp_path / "store"), len(web.posts)) == (True, ["a"], 1)


def test_what_an_earlier_run_left_is_taken_up_when_a_locked_store_opens(tmp_path, web, monkeypatch):
    web.kill()
    with running(path := site_file(tmp_path, **web.notify)) as site:
        site.announce("a")
    web.start()
    monkeypatch.setattr(queued, "WRITE_WAIT_S", 0.5)
    with closing(sqlite3.connect(tmp_path / "store/events.sqlite")) as db:
        db.execute("BEGIN EXCLUSIVE")
        with running(path) as site:
            site.announce("b", start=NOON + 60)
            assert "locked" in site.health("(store)", "down")
            db.rollback()
            until(lambda: len(web.alerts("event")) == 2)
            until(lambda: any(line["type"] == "end" for line in site.lines))
            until(lambda: site.store.wait(0))
    assert [each["id"] for each in web.alerts("event")] == ["b", "a"]
    states = [each.state for each in Database(tmp_path / "store", create=False).events()]
    assert states == ["interrupted", "open"]


def test_a_listing_that_is_paused_holds_no_lock(store):
    store.write(*(saving(event(f"{n:03}", NOON + n)) for n in range(450)))
    listing = store.database.events()
    next(listing)
    Database(store.folder, create=False, wait_s=0).write(saving(event("late")))
    assert [each.id for each in listing] == [f"{n:03}" for n in range(1, 450)]


def test_what_does_not_fit_in_memory_is_named_as_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(queued, "MOST_BYTES", 25_000)
    with running(site_file(tmp_path)) as site, site.store.database.alone():
        for name in "abc":
            site.announce(name, tracks=["x" * 10_000])
    assert (site.ok, ids(tmp_path / "store")[-2:]) == (False, ["b", "c"])
    assert [text[:31] for text in site.log] == ["Lost: event a (drone at north),"]


def damage(folder, table):
    """Overwrites the page in the middle of a table, or the header. Also says how many events go."""
    with closing(sqlite3.connect(path := folder / "events.sqlite")) as db:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        root = db.execute(query, [table]).fetchone() or [1]
    data = bytearray(path.read_bytes())
    start = data.find(b"mark-250-") // 4096 * 4096 if table == "events" else 4096 * (root[0] - 1)
    lost = int.from_bytes(data[start + 3 : start + 5]) if table == "events" else 0
    data[start : start + 4096] = b"\xa5" * 4096
    path.write_bytes(data)
    return bytes(data), 500 if table == "header" else lost


@pytest.mark.parametrize("table", ["events", "events_by_start", "reviews", "header"])
def test_a_damaged_store_stops_no_alert_and_is_kept_beside_what_can_be_read(tmp_path, web, table):
    (folder := tmp_path / "store").mkdir()
    store = Store(Database(folder, create=True))
    old = (event(f"{n}", NOON - n, state="ended", tracks=[f"mark-{n}-"]) for n in range(1, 501))
    store.write(*map(saving, old), ("INSERT INTO reviews VALUES ('e', 'kite', 0)", []))
    add_clip(store, "reviewed.mp4", 100)
    damaged, lost = damage(folder, table)
    with running(site_file(tmp_path, **web.notify)) as site:
        site.announce("new")
        detail = site.health("(store)", "damaged")
    (kept,) = folder.glob("damaged-*.sqlite")
    assert kept.read_bytes() == damaged
    assert kept.name in detail
    assert [post["title"] for post in web.posts] == ["Drone at north", "(store) is damaged"]
    *found, last = ids(folder)
    assert (site.ok, last, len(found)) == (True, "new", 500 - lost)
    assert clips_left(Store(Database(folder, create=False), LIMITS)) == ["reviewed"]


def test_a_read_that_outlasts_the_repair_starts_no_other(tmp_path):
    def reading(database):
        (tmp_path / "junk").write_bytes(b"\xa5" * 8192)
        (tmp_path / "junk").replace(tmp_path / "store" / "events.sqlite")
        try:
            database.rows("SELECT * FROM events")
        finally:
            site.health("(store)", "damaged")

    with running(site_file(tmp_path)) as site:
        until(lambda: site.store.database.fact("clock") and site.store.database.fact("status"))
        assert site.store.read(reading) is None
        site.announce("a")
    assert (site.ok, len([*tmp_path.glob("store/damaged-*.sqlite")])) == (True, 1)


def restored_by_vacuum(old, new):
    old.execute("VACUUM INTO ?", [str(new)])


def restored_from_a_dump(old, new):
    with closing(sqlite3.connect(new)) as db:
        db.executescript("\n".join(old.iterdump()))


@pytest.mark.parametrize("restore", [restored_by_vacuum, restored_from_a_dump])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_restored_store_opens_as_before(tmp_path, restore, version):
    folder = shutil.copytree(STORE_2.with_name(f"store-{version}"), tmp_path / "store")
    with closing(sqlite3.connect(folder / "events.sqlite")) as old:
        restore(old, tmp_path / "events.sqlite")
    before, after = (Database(each, create=False) for each in (folder, tmp_path))
    assert [*after.events()] == [*before.events()] != []
    for own in (before, after):
        assert own.rows("PRAGMA journal_mode")[0][0] == "delete"


def read_only(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))


@pytest.mark.parametrize(
    ("state", "fault"),
    [*product(["current", "old", "in its WAL"], ["read-only", "full"]), ("mid-write", "read-only")],
)
def test_reading_needs_no_right_to_write_and_no_room(tmp_path, state, fault):
    folder = shutil.copytree(STORE_2, tmp_path / "store")
    (folder / "watch.lock").touch()
    if state in ("current", "mid-write"):
        Database(folder, create=False)
    with closing(sqlite3.connect(folder / "events.sqlite")) as db:
        db.executescript("UPDATE events SET label = 'bird'")
        if state == "mid-write":
            db.execute("PRAGMA cache_size = 1")
            db.execute("UPDATE events SET label = 'unfinished', said = zeroblob(1e6)")
        if state in ("in its WAL", "mid-write"):
            ignoring = shutil.ignore_patterns("*-shm")
            folder = shutil.copytree(folder, tmp_path / "copy", ignore=ignoring)
    before = read_only(folder) if fault == "read-only" else None
    command = [*POWERLESS, sys.executable, "-m", "skyfuse", "events", "--json", "--store", folder]
    limit = None if before else no_room
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert (done.stderr, json.loads(done.stdout or "{}").get("label")) == ("", "bird")
    assert not before or read_only(folder) == before


def stream_site(folder, web):
    content = {"store": "store", "sources": {"yard": "-"}, "alerts": web.notify}
    (folder / "site.yaml").write_text(json.dumps(content))
    return "--config", folder / "site.yaml", "--listen", "0"


def fly(watch, clips):
    watch.process.stdin.write(ffmpeg("-i", clips / "pass.wav", "-af apad=pad_dur=20 -f wav -"))
    watch.process.stdin.flush()
    return watch.next("end", "drone")


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_store_that_cannot_be_written_at_the_start_stops_no_alert(tmp_path, web, clips, fault):
    """The full disk gets room, and the other never does."""
    options = {"preexec_fn": no_room}
    if fault == "read-only":
        read_only(shutil.copytree(STORE_2, tmp_path / "store"))
        options = {"before": POWERLESS}
    with Watch(*stream_site(tmp_path, web), stdin=subprocess.PIPE, **options) as watch:
        watch.next("health", "down", source="(store)")
        found = fly(watch, clips)
        until(lambda: found["id"] in [each["id"] for each in web.alerts("event")])
        assert page_of(watch).ask("api/state").ok
        if fault == "full":
            resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, [resource.RLIM_INFINITY] * 2)
        watch.process.terminate()
        assert watch.wait() == (fault == "read-only")
    is_stored = found["id"] in [each["id"] for each in stored(tmp_path / "store")]
    is_named = f"Lost: event {found['id']}" in "".join(watch.log)
    assert (is_stored, is_named) == (fault == "full", fault == "read-only")


def test_after_a_clean_stop_the_one_file_is_whole(tmp_path, web, clips):
    with Watch(*stream_site(tmp_path, web), stdin=subprocess.PIPE) as watch:
        found = fly(watch, clips)
        assert page_of(watch).ids() == [found["id"]]
        watch.stop()
    assert [path.name for path in tmp_path.glob("store/events*")] == ["events.sqlite"]
    shutil.copy(tmp_path / "store" / "events.sqlite", tmp_path)
    assert ids(tmp_path) == [found["id"]]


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


@pytest.mark.parametrize(
    ("options", "known"),
    [
        ("--label drnoe", "airplane, background, bird, drone, helicopter, kite"),
        ("--source roof --source Roof", "gate, north, roof"),
        ("--label helicopter --source gate", None),
    ],
)
def test_a_mistyped_name_is_an_error_and_one_without_events_is_not(tmp_path, options, known):
    with running(site_file(tmp_path, ["gate"])) as site:
        site.announce("a", label="kite")
    result = events(tmp_path / "store", "--json", *options.split())
    assert (result.exit_code, result.stdout) == (2 if known else 0, "")
    assert result.stderr.endswith(f"has these: {known}\n" if known else "")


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
        (f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 99", "Upgrade"),
    ],
)
def test_what_is_no_store_of_ours_is_left_alone(tmp_path, script, message):
    if script:
        sqlite3.connect(tmp_path / "events.sqlite").executescript(script).connection.close()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = events(tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
