"""The review page in Chromium: clips, masks, teaching, and what it says of a watch."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import DESK, PHONE, PROXY, button, chromium, in_one_instant, keep_picture, press, tab
from making import ffmpeg
from reviewing import NOON, Client, add_events, page_of, proxy_to, serving
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import SHIPPED, write_model
from skyfuse.site.store.database import FILE, Database, saving
from skyfuse.site.store.events import Event
from skyfuse.site.store.models import Models
from skyfuse.site.store.sources import known_sources, noting
from watching import HOST, PATIENCE_S, Watch, Web, free_port, skyfuse, stored

MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@pytest.fixture(scope="module")
def filled(clips, tmp_path_factory):
    """Newest first: a drone that is seen and heard, one that is only heard, and three bare ones."""
    folder = tmp_path_factory.mktemp("filled") / "roof"
    folder.mkdir()
    for name, hour in (("pass.mp4", 20), ("pass.wav", 19)):
        shutil.copy(clips / name, folder / f"20260701_{hour}0000Z{name[4:]}")
    skyfuse("predict", folder, "--store", store := folder.parent / "store", check=True)
    add_events(store, ("a", 0, "bird", MARKUP), ("b", 1, "bird", "gate"), ("c", 2, "drone", "gate"))
    database, picture = Database(store, create=False), next(store.glob("snapshots/*T20*"))
    camera = {"picture": picture.read_bytes(), "pictured": 1e9, "is_camera": True}
    fixed = json.dumps([[[0, 0.9], [1, 0.9], [1, 1], [0, 1]]])
    database.write(noting("roof", listed=True, fixed_masks=fixed, **camera))
    database.write(noting(MARKUP, listed=True))
    return store


@pytest.fixture
def store(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "store")


@contextmanager
def opened(browser, store, device=DESK, login="", **options):
    with serving(store, **options) as server, tab(browser, server, device, login) as page:
        yield page


def drag(page, start, end):
    """On the picture of the masks, in shares of its size."""
    expect(page.locator(".canvas")).to_have_css("--aspect", "1.25")
    frame = page.locator(".canvas").bounding_box()
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
        act()


def drawn_masks(store):
    masks = known_sources(Database(store, create=False))[1]["masks"]
    return [[(round(x, 2), round(y, 2)) for x, y in area] for area in masks]


def reviews(store):
    return [event["review"] for event in reversed(stored(store))]


def test_a_clip_plays_with_its_box_and_keys_review_and_undo(browser, store):
    with opened(browser, store) as page:
        expect(page.locator(".player rect")).to_have_count(1)
        expect(page.locator(".spectrogram img")).to_be_visible()
        expect(page.locator(".said tr th:first-child")).to_have_text(["", "audio", "thermal"])
        keep_picture(page, "desk")
        press(page, *"cn2")
        expect(page.locator("#list .good")).to_have_count(3)
        page.keyboard.press("l")
        page.locator("#new-label input:focus").fill("Kite")
        page.keyboard.press("Enter")
        expect(page.locator("#verdicts")).to_contain_text("kite")
        assert reviews(store) == ["drone", "background", "bird", "kite", None]
        page.keyboard.type("uuu")
        expect(page.locator("#list .good")).to_have_count(1)
        expect(page.locator(".player.sound .spectrogram img")).to_be_visible()
        keep_picture(page, "sound")
        assert reviews(store) == ["drone", None, None, None, None]


def test_new_events_arrive_and_many_are_marked_at_once(browser, store):
    with opened(browser, store) as page:
        page.select_option("[name=source]", "gate")
        expect(page.locator("#count")).to_have_text("2 events")
        add_events(store, ("d", 30, "drone", "gate"), ("e", 31, "drone", "roof"))
        expect(page.locator("#list li").first).to_have_attribute("data-id", "d")
        page.check("#all")
        page.get_by_role("button", name="Nothing").click()
        expect(page.locator("#toast")).to_contain_text("3 events marked as nothing")
        page.select_option("[name=source]", "")
        page.select_option("[name=reviewed]", "false")
        expect(page.locator("#count")).to_have_text("4 events")
        page.select_option("[name=age]", "between")
        page.fill("[name=since]", "2026-07-02T18:00")
        expect(page.locator("#count")).to_have_text("1 event")


def test_a_phone_with_a_password_needs_one_tap_and_shows_names_as_text(browser, store):
    env = os.environ | {"SKYFUSE_PASSWORD": "sesame"}
    with opened(browser, store, PHONE, "me:sesame@", env=env) as page:
        fits = "document.documentElement.scrollWidth <= 360"
        expect(page.locator("[data-id=a]")).to_contain_text(MARKUP)
        expect(page.locator(".source b").first).to_have_text(MARKUP)
        assert page.evaluate(fits) and page.title() == "skyfuse review"
        keep_picture(page, "phone-list")
        page.locator(".summary").first.tap()
        expect(page.locator(".player rect")).to_have_count(1)
        expect(page.get_by_role("button", name="Confirm")).to_be_in_viewport()
        keep_picture(page, "phone-event")
        page.get_by_role("button", name="Confirm").tap()
        expect(page.locator("#toast")).to_contain_text("1 event confirmed")
        assert reviews(store)[0] == "drone"
        page.reload()
        expect(page.locator(".player.sound")).to_be_visible()
        button(page, "Nothing").tap()
        page.locator("#undo").tap()
        expect(page.locator("#toast")).to_contain_text("Undone")
        assert reviews(store)[:2] == ["drone", None]
        page.go_back()
        expect(page.locator("#detail")).to_be_hidden()


def test_masks_are_dragged_tapped_and_removed(browser, store):
    with opened(browser, store) as page:
        page.get_by_role("button", name="Masks (1)").click()
        drag(page, (0.1, 0.1), (0.3, 0.3))
        drag(page, (0.1, 0.5), (0.4, 0.7))
        triangle = [(0.6, 0.1), (0.9, 0.1), (0.9, 0.5)]
        for corner in (*triangle, triangle[0]):
            drag(page, corner, corner)
        keep_picture(page, "masks")
        page.get_by_label("Remove this mask").first.click()
        page.get_by_role("button", name="Save masks").click()
        expect(page.get_by_role("button", name="Masks (3)")).to_be_visible()
    assert drawn_masks(store) == [[(0.1, 0.5), (0.4, 0.5), (0.4, 0.7), (0.1, 0.7)], triangle]


def test_masks_that_are_edited_in_two_tabs_are_merged(browser, store):
    with serving(store) as server:
        server.api("masks", {"source": "roof", "masks": [[[0.7, 0.7], [0.8, 0.8]]]})
        with tab(browser, server) as one, tab(browser, server) as two:
            for page, corner in ((one, 0.1), (two, 0.4)):
                button(page, "Masks (2)").click()
                drag(page, (corner, corner), (corner + 0.1, corner + 0.1))
            one.get_by_label("Remove this mask").first.click()
            button(one, "Save masks").click()
            expect(one.locator("#masks")).to_be_hidden()
            button(two, "Save masks").click()
            expect(two.locator("#masks .alert")).to_contain_text("someone else")
        assert [area[0] for area in drawn_masks(store)] == [(0.1, 0.1), (0.4, 0.4)]
        moved = server.ask("api/masks", {"source": "roof", "masks": [], "camera": "another"})
        assert (moved.status_code, len(drawn_masks(store))) == (409, 2)


def test_a_long_event_offers_each_clip_states_its_cut_and_boxes_only_detections(browser, tmp_path):
    ffmpeg("-f lavfi -i color=black:160x90:r=5:d=120 -pix_fmt yuv420p", tmp_path / "1.mp4")
    ffmpeg("-f lavfi -i color=gray:160x90:r=5:d=30 -pix_fmt yuv420p", tmp_path / "2.mp4")
    times_s = [*np.arange(0, 3.9, 0.2), *np.arange(6.8, 10, 0.2)]
    boxes = [[round(time_s, 1), 10 * time_s, 40, 10, 10] for time_s in times_s]
    event = Event("long", "roof", NOON, NOON + 300, "drone", 0.9, "", "ended", ["roof"])
    event.tracks = [{"source": "roof", "label": "drone", "size": [160, 90], "boxes": boxes}]
    columns = "path, start, event, kind, source, made, bytes"
    adding = f"INSERT INTO media ({columns}) VALUES (?, ?, 'long', 'clip', 'roof', 0, 1)"
    (database := Database(tmp_path, create=True)).write(
        saving(event), (adding, ["1.mp4", NOON - 4])
    )

    def shows_box_at(time_s):
        seek = """async (video, time) => {
            video.pause();
            video.currentTime = time;
            await new Promise((done) => (video.onseeked = done));
            for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        }"""
        page.locator("video").evaluate(seek, time_s + 4)
        picture = cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)
        frame = {name: int(side) for name, side in page.locator("video").bounding_box().items()}
        own = picture[frame["y"] :, frame["x"] :][: frame["height"], : frame["width"]]
        return bool((np.ptp(own, axis=2) > 150).any())

    with serving(tmp_path) as server, tab(browser, server) as page:
        cut = "This clip shows only 0:00 to 1:56 of the event's 5:00. Clips are cut at 2:00."
        expect(page.locator(".coverage")).to_have_text(cut)
        seen = {time_s: shows_box_at(time_s) for time_s in (3.7, 4.1, 5.3, 6.5, 6.9)}
        assert seen == {3.7: True, 4.1: False, 5.3: False, 6.5: False, 6.9: True}
        for enlarged in (".screen", "video"):
            if enlarged == "video":
                page.locator("video").evaluate("(video) => video.requestFullscreen()")
            else:
                button(page, "Full screen").click()
            expect(page.locator(f"{enlarged}:fullscreen")).to_be_visible()
            assert (shows_box_at(5), shows_box_at(2)) == (False, True)
            keep_picture(page, f"full{enlarged}")
            page.keyboard.press("f")
            expect(page.locator(":fullscreen")).to_have_count(0)
        database.write((adding, ["2.mp4", NOON + 200]))
        expect(page.locator(".clips button")).to_have_count(2)
        assert shows_box_at(8)
        keep_picture(page, "clips")
        page.locator(".clips button").last.click()
        expect(page.locator(".coverage")).to_contain_text("3:20 to 3:50 of the event's 5:00.")


def test_faults_are_plain_at_the_top(browser, tmp_path):
    names, store = "abcdef", tmp_path / "store"
    for name in names[:-1]:
        (tmp_path / name).mkdir()
    lines = [f"  {name}: {name}" for name in names[:-1]]
    lines += [f"  f: http://{HOST}:{free_port()}/video"]
    (tmp_path / "site.yaml").write_text("\n".join(["sources:", *lines]))
    with (
        Watch("--config", tmp_path / "site.yaml", "--store", store, "--listen", "0") as watch,
        tab(browser, page_of(watch), PHONE) as own,
        serving(store) as server,
        tab(browser, server) as beside,
    ):
        warnings, labels = (
            [page.locator(part) for page in (own, beside)]
            for part in ("#warnings", ".source .label")
        )
        for page in (own, beside):
            expect(page.locator(".source .label")).to_have_text(["down", *["ok"] * 5])
            expect(page.locator(".source").first).to_be_in_viewport(ratio=1)
            expect(page.locator(".source .why").first).to_contain_text("since")
            expect(page.locator("#warnings")).to_contain_text("f is down since")
        keep_picture(own, "phone-fault")
        keep_picture(beside, "fault")

        choosing = "INSERT INTO models (model, name, time) VALUES ('gone', 'lost.onnx', 0)"
        Database(store, create=False).write((choosing, []))
        for page in (own, beside):
            expect(page.locator("#warnings")).to_contain_text("cannot use lost.onnx")
            expect(page.locator("#status")).to_have_text("Watching 6 sources · the shipped model")

        with closing(sqlite3.connect(store / FILE, PATIENCE_S)) as other:
            other.execute("BEGIN EXCLUSIVE")
            for each in warnings:
                expect(each).to_contain_text("database is locked")
            expect(labels[0].first).to_have_text("down")
            keep_picture(own, "phone-locked")
        for each in warnings:
            expect(each).not_to_contain_text("locked")

        with closing(sqlite3.connect(store / FILE, PATIENCE_S)) as other:
            # So that it does not stop in the middle of a write.
            other.execute("BEGIN EXCLUSIVE")
            watch.process.send_signal(signal.SIGSTOP)
        expect(own.locator("#offline")).to_contain_text("does not answer")
        expect(warnings[1]).to_contain_text("stopped reporting")
        for each in labels:
            expect(each).to_have_text(["unknown"] * 6)
        watch.process.kill()
        expect(warnings[1]).to_contain_text("The watch has stopped:")
        expect(labels[1]).to_have_text(["not watched"] * 6)


def test_the_button_teaches_and_offers_no_model_that_did_no_better(browser, store):
    with opened(browser, store) as page:
        press(page, *"cc")
        expect(page.locator("#list .good")).to_have_count(2)
        page.click("#open-teaching")
        page.click("#teach")
        expect(page.locator("#outcome")).to_contain_text("Keep the model")
        expect(page.locator("#use")).to_be_hidden()
        keep_picture(page, "teaching")
        lines = Client(page.url.partition("?")[0]).api("state")["teaching"]["verdict"].splitlines()
        expect(page.locator("#outcome p")).to_have_text(lines[3:])
        button(page, "Close").click()
        press(page, "n")
        expect(page.locator("#open-teaching")).to_have_text("Teach…")
        expect(page.locator("#outcome")).to_contain_text("since the reviews have changed")


def test_a_model_that_was_gone_back_from_is_offered_again(browser, store, tmp_path):
    graph, info = SHIPPED.read_bytes(), load(SHIPPED).info
    models = Models(Database(store, create=False))
    for name in ("first", "second"):
        write_model(tmp_path / name, graph, info.model_copy(update={"trained_on": [name]}))
        models.use(tmp_path / name)
    with opened(browser, store) as page:
        page.click("#open-teaching")
        with in_one_instant(page):
            page.dblclick("#back")
        expect(page.locator("#set-aside p span")).to_have_text(["second"])
        keep_picture(page, "models")
        assert models.history()[0].name == "first"
        button(page, "Use again").click()
        expect(page.locator("#in-use")).to_have_text("second, and before it first")


def test_the_page_works_behind_a_plain_proxy_with_a_password(browser, store):
    env = os.environ | {"SKYFUSE_PASSWORD": "sesame"}
    with (
        serving(store, env=env) as server,
        proxy_to(server) as port,
        tab(browser, Client(f"http://{PROXY}:{port}/"), login="me:sesame@") as page,
    ):
        expect(page.locator(".player rect")).to_have_count(1)
        press(page, "n")
    assert reviews(store)[0] == "background"


def test_another_sites_page_gets_nothing(browser, store):
    def serve(request):
        request.send_response(200)
        request.send_header("Content-Type", "text/html")
        request.end_headers()

    attempts = """async ([address, snapshot]) => {
        const body = JSON.stringify({labels: {a: "bird"}});
        const json = {"Content-Type": "application/json"};
        const blind = {method: "POST", body, mode: "no-cors"};
        await fetch(`${address}api/reviews`, blind).catch(() => {});
        const picture = Object.assign(new Image(), {src: `${address}media/${snapshot}`});
        const tries = [fetch(`${address}api/events`), picture.decode(),
                       fetch(`${address}api/reviews`, {method: "POST", body, headers: json})];
        return (await Promise.allSettled(tries)).map((each) => each.status);
    }"""
    snapshot = next(store.glob("snapshots/*")).relative_to(store).as_posix()
    with serving(store) as server, Web(serve) as other, browser.new_page() as page:
        other.start()
        page.set_default_timeout(1000 * PATIENCE_S)
        page.goto(f"http://{HOST}:{other.port}/")
        assert page.evaluate(attempts, [server.address, snapshot]) == ["rejected"] * 3
        assert set(reviews(store)) == {None}
        page.goto(server.address)
        assert page.evaluate(attempts, [server.address, snapshot]) == ["fulfilled"] * 3
