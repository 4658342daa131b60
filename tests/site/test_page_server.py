"""How the review page is served: ranges, proxies, passwords and its address."""

import http.client
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from reviewing import Client, add_events, page_of, serving
from skyfuse.site.review import password
from skyfuse.site.review.server import THREADS
from skyfuse.site.store.database import Database
from watching import HOST, PATIENCE_S, Watch, skyfuse, until

SIZE = 30 * 2**20
LOCKED = os.environ | {"SKYFUSE_PASSWORD": "sesame"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    add_events(folder := tmp_path_factory.mktemp("store"), ("a", 0, "drone", "roof"))
    (folder / "long.mp4").write_bytes(bytes(range(256)) * (SIZE // 256))
    adding = "INSERT INTO media (path, event, kind, made, bytes) VALUES (?, 'a', 'clip', 0, ?)"
    Database(folder, create=False).write((adding, ["long.mp4", SIZE]))
    return folder


@pytest.fixture(scope="module")
def page(store):
    with serving(store) as client:
        yield client


def test_paused_players_hold_up_nothing(page):
    with ExitStack() as players:
        paused = [
            players.enter_context(
                page.ask("media/long.mp4", headers={"Range": "bytes=1-"}, stream=True)
            )
            for _ in range(THREADS + 4)
        ]
        assert page.ids() == ["a"]
        assert paused[0].content == (bytes(range(256)) * (SIZE // 256))[1:]


@pytest.mark.parametrize(
    ("wanted", "status", "told", "length", "first"),
    [
        ("bytes=258-260", 206, f"bytes 258-260/{SIZE}", 3, 2),
        ("bytes=-2", 206, f"bytes {SIZE - 2}-{SIZE - 1}/{SIZE}", 2, 254),
        (f"bytes={SIZE - 1}-{2 * SIZE}", 206, f"bytes {SIZE - 1}-{SIZE - 1}/{SIZE}", 1, 255),
        (f"bytes={SIZE}-", 416, f"bytes */{SIZE}", None, None),
        (f"bytes=-{2 * SIZE}", 200, None, SIZE, 0),
        ("bytes=1-2,5-6", 200, None, SIZE, 0),
        ("frames=1-2", 200, None, SIZE, 0),
    ],
)
def test_ranges_are_answered_as_http_asks(page, wanted, status, told, length, first):
    answer = page.ask("media/long.mp4", headers={"Range": wanted})
    assert (answer.status_code, answer.headers.get("Content-Range")) == (status, told)
    assert status == 416 or (len(answer.content), answer.content[0]) == (length, first)


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "192.0.2.7"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=192.0.2.7"},
        {"X-Real-IP": "192.0.2.7"},
        {"Via": "1.1 Caddy"},
        {"Referer": "https://site.invalid/", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_a_relayed_request_needs_a_password(page, headers):
    for path in ("", "api/events", "media/long.mp4"):
        answer = page.ask(path, headers=headers)
        assert (answer.status_code, "needs a password" in answer.text) == (403, True)


def test_http_1_0_counts_as_relayed_and_a_link_from_elsewhere_does_not(page):
    with socket.create_connection((HOST, page.port), PATIENCE_S) as link:
        link.sendall(f"GET /api/events HTTP/1.0\r\nHost: {HOST}:{page.port}\r\n\r\n".encode())
        (answer := http.client.HTTPResponse(link)).begin()
    assert answer.status == 403
    linked = {"Referer": "https://site.invalid/", "Sec-Fetch-Site": "cross-site"}
    assert page.ask("", headers=linked).ok
    assert page.ask("api/events", headers={"Referer": f"{page.address}?event=a"}).ok


def test_mistakes_at_one_address_lock_no_one_out_and_guessing_stays_slow(store):
    with serving(store, env=LOCKED) as known:

        def tried(word):
            return Client(known.address).ask("api/events", auth=("", word)).status_code

        assert known.ask("api/events", auth=("", "sesame")).ok
        assert [tried(word) for word in ("old", "sesame") * 20] == [401, 200] * 20
        began = time.monotonic()
        with ThreadPoolExecutor(30) as pool:
            guesses = pool.map(tried, map(str, range(30)))
            assert all(known.ask("api/events", auth=("", "sesame")).ok for _ in range(20))
            answers = list(guesses)
        assert set(answers) <= {401, 429}
        assert answers.count(401) <= 1 + (time.monotonic() - began) / password.PAUSE_S
        assert known.ask("api/events").status_code == 401


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
def test_an_ipv6_socket_takes_ipv4_too(store):
    """As `[::]` does, but on loopback alone."""
    with serving(store, listen=f"[::ffff:{HOST}]:0", env=LOCKED) as page:
        assert Client(f"http://{HOST}:{page.port}/").ask("api/state", auth=("", "sesame")).ok


def test_a_watch_goes_on_while_its_port_is_busy_and_then_takes_it(store, tmp_path):
    (tmp_path / "recorder").mkdir()
    with socket.create_server((HOST, 0)) as other:
        port = other.getsockname()[1]
        refused = skyfuse("review", "--store", store, "--listen", port)
        assert (refused.returncode, "already in use" in refused.stderr) == (2, True)
        with Watch(tmp_path / "recorder", "--store", tmp_path / "store", "--listen", port) as watch:
            watch.next("health", "ok")
            until(lambda: "keeps trying" in "".join(watch.log), watch.story)
            assert "Review at" not in "".join(watch.log)
            other.close()
            page = page_of(watch)
            assert (page.port, page.api("state")["watched"]) == (port, True)
    assert "".join(watch.log).count("cannot listen") == 1
