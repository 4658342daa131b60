"""Drives the review page in Chromium. SKYFUSE_SCREENSHOTS may name a folder for its pictures."""

import os
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from watching import HOST, PATIENCE_S, program

DESK = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
PROXY = "proxy.test"
"""A name for loopback that the browser does not trust as it does localhost."""
_OFFLINE = f"--host-resolver-rules=MAP {PROXY} {HOST}, MAP * ~NOTFOUND, EXCLUDE {HOST}"
expect.set_options(timeout=1000 * PATIENCE_S)


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[_OFFLINE, "--disable-quic"])


@contextmanager
def tab(browser, server, device=DESK, login="", query=""):
    """No script may fail, and nothing may be asked of another server."""
    with browser.new_context(**device) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        page, faults, asked = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.on("request", lambda request: asked.append(request.url))
        page.goto(server.address.replace("//", f"//{login}") + query)
        expect(page.locator("#verdicts button").first).to_be_attached()
        expect(page.locator("#count")).to_contain_text("event")
        yield page
        assert faults == []
        assert [url for url in asked if f":{server.port}/" not in url and url[:5] != "data:"] == []


def keep_picture(page, name):
    if folder := os.environ.get("SKYFUSE_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def settle(page):
    """Until the page takes verdicts again."""
    expect(page.locator("body.held")).to_have_count(0)


def press(page, *keys):
    """As someone who looks at each event first."""
    for key in keys:
        settle(page)
        page.keyboard.press(key)
    settle(page)


@contextmanager
def in_one_instant(page):
    """The page's clock stands still, so a slip of the hand is quick however slowly it is sent."""
    # It can only be stopped at a time that is still to come.
    page.clock.pause_at(time.time() + PATIENCE_S)
    yield
    page.clock.resume()


def button(page, name):
    return page.get_by_role("button", name=name)


def expect_listed(page, *ids):
    expect(page.locator("#list li")).to_have_count(len(ids))
    for number, name in enumerate(ids):
        expect(page.locator("#list li").nth(number)).to_have_attribute("data-id", name)


def expect_shown(page, name):
    expect(page.locator("#event header a")).to_have_text(name)
