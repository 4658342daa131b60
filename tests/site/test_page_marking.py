"""In Chromium: no review is made or lost by accident, and the list follows the store."""

import pytest
from playwright.sync_api import expect

from browsing import (
    DESK,
    PHONE,
    button,
    chromium,
    expect_listed,
    expect_shown,
    in_one_instant,
    keep_picture,
    press,
    settle,
    tab,
)
from reviewing import add_events, serving
from skyfuse.site.store.database import Database
from watching import until


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    add_events(store := tmp_path_factory.mktemp("store"))
    with serving(store) as own:
        yield store, own


@pytest.fixture
def store(running):
    """Four drones, of which `a` is the newest."""
    tables = "events", "reviews", "facts"
    Database(running[0], create=False).write(*((f"DELETE FROM {each}", []) for each in tables))
    add_events(running[0], *((name, -n, "drone", "roof") for n, name in enumerate("abcd")))
    return running[0]


@pytest.fixture
def server(running, store):
    return running[1]


def reviews(server):
    return {e["id"]: e["review"] for e in server.api("events", reviewed="true")["events"]}


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def delay_saves(page):
    """Returns the saves that are waiting."""
    waiting = []
    page.route("**/api/reviews", lambda route: waiting.append(route))
    return waiting


def let_through(page, waiting):
    until(lambda: page.evaluate("true") and waiting)
    waiting.pop(0).continue_()


@pytest.mark.parametrize("slip", ["double click", "click and space", "key twice", "held enter"])
def test_a_slip_of_the_hand_marks_one_event(browser, server, slip):
    with tab(browser, server) as page:
        if slip == "double click":
            with in_one_instant(page):
                button(page, "Nothing").dblclick()
                expect_shown(page, "b")
                button(page.locator("#verdicts"), "Nothing").click()
        elif slip == "click and space":
            button(page, "Nothing").click()
            expect_shown(page, "b")
            press(page, "Space", "Enter")
        elif slip == "key twice":
            with in_one_instant(page):
                page.keyboard.type("nn")
                expect_shown(page, "b")
                page.keyboard.type("n")
        else:
            button(page, "Nothing").focus()
            page.keyboard.down("Enter")
            settle(page)
            page.keyboard.down("Enter")
        settle(page)
        expect_shown(page, "b")
        assert reviews(server) == {"a": "background"}


def test_on_a_phone_a_double_tap_that_opens_an_event_marks_nothing(browser, server, store):
    add_events(store, *((f"n{n}", -9 - n, "bird", "gate") for n in range(20)))
    with tab(browser, server, PHONE) as page:
        page.locator(".summary").first.tap()
        expect(page.locator(".coverage")).to_contain_text("no clip")
        place = middle(button(page, "Nothing"))
        page.go_back()
        expect(page.locator("#detail")).to_be_hidden()
        page.locator(".summary").last.scroll_into_view_if_needed()
        with in_one_instant(page):
            page.mouse.dblclick(*place)
        expect(page.locator("#detail")).to_be_visible()
        settle(page)
        assert reviews(server) == {}


def test_typing_during_a_slow_save_is_only_typing(browser, server):
    with tab(browser, server) as page:
        waiting, field = delay_saves(page), page.locator("#new-label input")
        page.keyboard.type("clcanada cr")
        expect(page.locator("#toast")).to_contain_text("Saving")
        let_through(page, waiting)
        expect_shown(page, "b")
        page.keyboard.type("ane")
        expect(field).to_have_value("canada crane")
        settle(page)
        page.keyboard.type("\nlcan")
        let_through(page, waiting)
        expect_shown(page, "c")
        page.keyboard.type("ary")
        expect(field).to_have_value("canary")
        assert (reviews(server), waiting) == ({"a": "drone", "b": "canada crane"}, [])


def test_a_verdict_goes_to_the_event_that_was_shown_however_slow_the_save(browser, server):
    with tab(browser, server) as page:
        waiting = delay_saves(page)
        page.keyboard.type("nccjj2")
        for _ in range(2):
            let_through(page, waiting)
        expect_shown(page, "d")
        assert reviews(server) == {"a": "background", "c": "bird"}


def test_confirm_keeps_a_correction_and_any_review_can_be_cleared(browser, server):
    with tab(browser, server) as page:
        press(page, "2", "k", "c", "n")
        assert reviews(server) == {"a": "bird", "b": "background"}
        page.reload()
        page.click("[data-id=a] .summary")
        button(page, "Clear review").click()
        expect(page.locator("#toast")).to_contain_text("1 event cleared")
        assert reviews(server) == {"b": "background"}
        press(page, "a")
        page.keyboard.press("r")
        expect(page.locator("#question")).to_contain_text(
            "1 of these 4 events is marked as nothing"
        )
        page.click("#question [value=all]")
        expect(page.locator("#list .good")).to_have_count(0)
        press(page, "u", "u")
        expect(page.locator("#list .good")).to_have_count(2)


def test_a_second_batch_leaves_the_first_alone_and_overwriting_asks(browser, server, store):
    with tab(browser, server, query="?reviewed=false") as page:
        press(page, "a", "n")
        expect_listed(page)
        add_events(store, ("e", 1, "drone", "roof"), ("f", 2, "drone", "roof"))
        expect_listed(page, "f", "e")
        press(page, "a", "2")
        first = dict.fromkeys("abcd", "background") | dict.fromkeys("ef", "bird")
        assert reviews(server) == first

        add_events(store, ("g", 3, "drone", "roof"))
        page.select_option("[name=reviewed]", "")
        expect_listed(page, *"gfeabcd")
        page.keyboard.type("a1")
        question = page.locator("#question")
        expect(question).to_contain_text(
            "6 of these 7 events have reviews already: 2 bird, 4 nothing"
        )
        keep_picture(page, "question")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("Nothing was changed")
        assert reviews(server) == first
        for choice, expected in (("others", first), ("all", dict.fromkeys(first, "airplane"))):
            settle(page)
            page.check("#all")
            page.keyboard.press("1")
            question.locator(f"[value={choice}]").click()
            settle(page)
            assert reviews(server) == expected | {"g": "airplane"}


def test_two_people_see_each_others_reviews_and_overwrite_none_unawares(browser, server):
    with (
        tab(browser, server, query="?reviewed=false") as ann,
        tab(browser, server, query="?reviewed=false") as bob,
    ):
        press(ann, "2", "2")
        expect_listed(bob, "c", "d")
        expect_shown(bob, "a")
        expect(bob.locator("#elsewhere")).to_have_text("Someone else has marked this as bird.")
        bob.keyboard.press("n")
        expect(bob.locator("#question")).to_contain_text("This event is marked as bird")
        keep_picture(bob, "conflict")
        assert reviews(server) == {"a": "bird", "b": "bird"}
        bob.click("#question [value=all]")
        expect_shown(bob, "c")

        ann.keyboard.type("uu")
        expect(ann.locator("#question")).to_contain_text("This event is marked as nothing")
        ann.keyboard.press("Escape")
        expect_listed(ann, *"bcd")
        assert reviews(server) == {"a": "background"}


def test_older_events_and_changes_far_down_the_list_appear(browser, server, store):
    add_events(store, *((f"n{n:02}", -10 - n, "bird", "gate") for n in range(60)))
    with tab(browser, server) as page:
        page.click("#more")
        expect(page.locator("#list li")).to_have_count(64)
        add_events(store, ("old", -66.5, "bird", "gate"), ("oldest", -99, "bird", "mast"))
        server.api("reviews", {"labels": {"n59": "kite"}})
        expect(page.locator("[data-id=n56] + li")).to_have_attribute("data-id", "old")
        expect(page.locator("#list li").last).to_have_attribute("data-id", "oldest")
        expect(page.locator("[data-id=n59]")).to_contain_text("kite")
        expect(page.locator("[name=source]")).to_contain_text("mast")
        page.reload()
        expect(page.locator("#list li")).to_have_count(66)
    with tab(browser, server, query="?event=n58") as page:
        press(page, "n")
        expect_shown(page, "n59")
        assert reviews(server) == {"n58": "background", "n59": "kite"}


def test_the_address_keeps_the_filter_and_the_event(browser, server, store):
    add_events(store, ("e & f", -9, "bird", "gate"), ("g", -8, "bird", "gate"))
    with tab(browser, server, DESK | {"timezone_id": "Asia/Tokyo", "locale": "en-GB"}) as page:
        expect(page.locator("#event header")).to_contain_text("1 Jul 2026, 21:00:00 GMT+9")
        expect(page.locator("#zone")).to_have_text("Times in Asia/Tokyo")
        page.select_option("[name=source]", "gate")
        expect_shown(page, "g")
        page.locator(".summary").last.click()
        page.reload()
        expect_listed(page, "g", "e & f")
        expect_shown(page, "e & f")
        page.go_back()
        expect_shown(page, "g")
        expect(page.locator("[name=source]")).to_have_value("gate")
        page.go_back()
        expect_shown(page, "a")
        expect(page.locator("#count")).to_have_text("6 events")
        page.goto(f"{server.address}?event=gone")
        expect(page.locator("#event")).to_have_text("The store has no event gone.")
        press(page, "n")
        assert reviews(server) == {}
