"""The review page in Chromium. SKYFUSE_SCREENSHOTS may name a folder for its pictures."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from reviewing import add_events, serving
from skyfuse.site.store.database import Database
from skyfuse.site.store.sources import known_sources, noting
from watching import HOST, PATIENCE_S, Web, program, skyfuse, stored

MARKUP = "<img src=x onerror=document.title='run'>"
DESK = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
OFFLINE = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"
expect.set_options(timeout=1000 * PATIENCE_S / 4)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[OFFLINE, "--disable-quic"])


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
    database.write(noting("roof", state="ok", fixed_masks=fixed, **camera))
    database.write(noting(MARKUP, state="down", detail=MARKUP))
    return store


@pytest.fixture
def store(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "store")


@contextmanager
def opened(browser, store, device=DESK, login="", **options):
    with serving(store, **options) as server, browser.new_context(**device) as context:
        page, faults, asked = context.new_page(), [], []
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.on("request", lambda request: asked.append(request.url))
        page.goto(server.address.replace("//", f"//{login}"))
        expect(page.locator("#list li")).to_have_count(5)
        yield page
        assert faults == []
        assert [url for url in asked if f":{server.port}/" not in url and url[:5] != "data:"] == []


def keep_picture(page, name):
    if folder := os.environ.get("SKYFUSE_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def reviews(store):
    return [event["review"] for event in reversed(stored(store))]


def test_a_clip_plays_with_its_box_and_keys_review_and_undo(browser, store):
    with opened(browser, store) as page:
        expect(page.locator(".player rect")).to_have_count(1)
        expect(page.locator(".spectrogram img")).to_be_visible()
        expect(page.locator(".said tr th:first-child")).to_have_text(["", "audio", "thermal"])
        keep_picture(page, "desk")
        page.keyboard.type("cn2")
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
        page.locator("#undo").tap()
        expect(page.locator("#toast")).to_contain_text("Undone")
        assert reviews(store)[0] is None


def test_masks_are_dragged_tapped_and_removed(browser, store):
    with opened(browser, store) as page:
        page.get_by_role("button", name="Masks (1)").click()
        expect(page.locator(".canvas")).to_have_css("--aspect", "1.25")
        frame = page.locator(".canvas").bounding_box()

        def at(x, y):
            return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

        for start, end in (((0.1, 0.1), (0.3, 0.3)), ((0.1, 0.5), (0.4, 0.7))):
            page.mouse.move(*at(*start))
            page.mouse.down()
            page.mouse.move(*at(*end))
            page.mouse.up()
        triangle = [(0.6, 0.1), (0.9, 0.1), (0.9, 0.5)]
        for corner in (*triangle, triangle[0]):
            page.mouse.click(*at(*corner))
        keep_picture(page, "masks")
        page.get_by_label("Remove this mask").first.click()
        page.get_by_role("button", name="Save masks").click()
        expect(page.get_by_role("button", name="Masks (3)")).to_be_visible()
    masks = known_sources(Database(store, create=False))[1]["masks"]
    rounded = [[(round(x, 2), round(y, 2)) for x, y in area] for area in masks]
    assert rounded == [[(0.1, 0.5), (0.4, 0.5), (0.4, 0.7), (0.1, 0.7)], triangle]


def test_the_button_teaches_and_offers_no_model_that_did_no_better(browser, store):
    with opened(browser, store) as page:
        page.keyboard.type("cc")
        expect(page.locator("#list .good")).to_have_count(2)
        page.click("#open-teaching")
        page.click("#teach")
        expect(page.locator("#outcome")).to_contain_text(
            "Keep the model", timeout=1000 * PATIENCE_S
        )
        expect(page.locator("#use")).to_be_hidden()
        keep_picture(page, "teaching")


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
        page.goto(f"http://{HOST}:{other.port}/")
        assert page.evaluate(attempts, [server.address, snapshot]) == ["rejected"] * 3
        assert set(reviews(store)) == {None}
        page.goto(server.address)
        assert page.evaluate(attempts, [server.address, snapshot]) == ["fulfilled"] * 3
