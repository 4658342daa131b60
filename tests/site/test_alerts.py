"""What is alerted and when, and how webhooks and Apprise's services get it."""

import base64
import socketserver
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from apprise import Apprise
from click.testing import CliRunner

from alerting import JPEG, NOON, certificate, running, site_file
from skyfuse.cli import main
from skyfuse.site.alerts import alerts, outbox
from skyfuse.site.alerts.receiver import Undelivered, from_status
from skyfuse.site.health.states import Condition
from watching import HOST, PATIENCE_S, Web, until

BOTH = pytest.mark.parametrize("scheme", ["http", "json"])


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_PAUSE_S", 0.05)
    monkeypatch.setattr(outbox, "LONGEST_PAUSE_S", 0.2)


class Kept:
    """A receiver that keeps what it gets."""

    name = "list"

    def __init__(self):
        self.alerts = []

    def send(self, alert, snapshot):
        self.alerts.append(alert)

    def titles(self):
        return [each["title"] for each in self.alerts]


@pytest.fixture
def clock(monkeypatch):
    """That of the cool-downs."""
    now = SimpleNamespace(s=1000.0, monotonic=lambda: now.s, time=lambda: NOON + now.s)
    monkeypatch.setattr(alerts, "time", now)
    return now


def passed(site, clock, seconds):
    clock.s += seconds
    site.service._alerts.tick()
    until(lambda: not any(each.undelivered() for each in site.service._outboxes))


def test_a_cool_down_merges_drones_that_come_and_go_and_drops_none(tmp_path, clock):
    with running(site_file(tmp_path), [kept := Kept()]) as site:
        site.dispatcher.end(site.announce("1"), NOON, JPEG)
        site.announce("bird", label="bird")
        site.announce("south", sky="south")
        for number in (2, 3):
            site.dispatcher.end(site.announce(f"{number}", start=NOON + 10 * number), NOON, JPEG)
        passed(site, clock, 59)
        assert [each["id"] for each in kept.alerts] == ["1", "south"]
        passed(site, clock, 1)
        passed(site, clock, 100)
    *_, merged = kept.alerts
    assert (len(kept.alerts), merged["id"], merged["merged"]) == (3, "3", ["2"])
    assert merged["message"].endswith("and 1 more from 2026-07-01T12:00:20.000Z on")


def test_one_more_drone_at_the_same_time_waits_for_no_cool_down(tmp_path, clock):
    with running(site_file(tmp_path), [kept := Kept()]) as site:
        first = site.announce("1", count=3)
        site.dispatcher.end(site.announce("2"), NOON, JPEG)
        site.announce("3")
        passed(site, clock, 1)
        assert [each["id"] for each in kept.alerts] == ["1", "2"]
        passed(site, clock, 60)
        site.dispatcher.announce("update", first, NOON, JPEG)
        passed(site, clock, 100)
    assert [each["id"] for each in kept.alerts] == ["1", "2", "3"]
    assert kept.alerts[0]["message"].startswith("3 together, ")


def test_a_cool_down_outlasts_a_restart_and_a_stop_sends_what_it_holds(tmp_path, clock):
    with running(path := site_file(tmp_path), [kept := Kept()]) as site:
        site.announce("1")
    with running(path, [kept]) as site:
        until(lambda: site.service._alerts._own is None)
        site.announce("2")
        passed(site, clock, 30)
        assert len(kept.alerts) == 1
        # What a kill would leave.
        until(lambda: site.store.database.rows("SELECT 1 FROM held WHERE event = '2'"))
    assert [each["id"] for each in kept.alerts] == ["1", "2"]


def test_an_old_recording_is_stored_with_no_alert_and_no_cool_down(tmp_path, clock):
    with running(site_file(tmp_path), [kept := Kept()]) as site:
        site.dispatcher.end(site.announce("old", old=True), NOON, JPEG)
        site.announce("fresh")
        until(lambda: kept.alerts)
    assert [(each["id"], each["merged"]) for each in kept.alerts] == [("fresh", [])]
    assert {each.id for each in site.store.database.events()} == {"old", "fresh"}


def test_a_fault_is_alerted_unless_it_is_a_blip_and_is_never_lost_to_the_cool_down(tmp_path, clock):
    story = ["down", "ok", "frozen", "down", "ok", "silent", "ok", "ok"]
    found = []
    with running(site_file(tmp_path), [kept := Kept()]) as site:
        for state, lasts_s in zip(story, [2, 9, 9, 9, 9, 9, 9, 60], strict=True):
            site.service._notice_health("roof", Condition(state))
            passed(site, clock, lasts_s)
            found.append(kept.titles())
            kept.alerts.clear()
    again = "roof works again"
    assert found == [[], [], ["roof is frozen"], [], [again], [], [], ["roof is silent", again]]


def test_output_that_no_one_reads_delays_no_alert(tmp_path):
    read = threading.Event()
    with running(site_file(tmp_path, cool_down_s=0), [kept := Kept()]) as site:
        site.service._lines._show = lambda line: read.wait() and site.lines.append(line)
        for name in "abc":
            site.announce(name)
        until(lambda: len(kept.alerts) == 3)
        read.set()
    assert [line["id"] for line in site.lines] == [*"abc"]


def test_a_fault_keeps_its_time_and_shows_its_present_reason(tmp_path):
    with running(site_file(tmp_path)) as site:
        seen = []
        for reason in ("Connection refused", "Server returned 401"):
            site.service._health.reset("north", Condition("down", reason))
            seen.append(site.service.status().health["north"])
    assert seen[1] == seen[0] | {"detail": "Server returned 401"}
    assert len(site.lines) == 1


def address(web, scheme="http", path="/"):
    return f"{scheme}://{HOST}:{web.port}{path}"


def sent(tmp_path, *urls, **more):
    """What `test-alert` prints."""
    path = site_file(tmp_path, notify=urls, **more)
    return CliRunner().invoke(main, ["test-alert", "--config", str(path)])


def test_a_webhook_is_called_exactly_as_given_with_the_documented_body(tmp_path):
    path, asked = "/a%2fb//%7Ec/?api-version=1&sp=%2frun&sig=Ab-9+x&to[]=1&verify=no&e", []
    with Web(answer=lambda request, body: asked.append(request)) as web:
        web.start()
        urls = [f"http://me:p%40ss@{HOST}:{web.port}{path}", address(web, "json")]
        with running(site_file(tmp_path, notify=urls)) as site:
            site.announce("a")
            until(lambda: len(web.posts) == 2)
        assert sent(tmp_path, address(web, path="?a=å b")).exit_code == 0
    (own,) = (each for each in asked if "Authorization" in each.headers)
    assert own.requestline == f"POST {path} HTTP/1.1"
    assert own.headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert asked[-1].requestline == "POST /?a=%C3%A5%20b HTTP/1.1"
    real, as_apprise_has_it, test = web.posts
    assert real == as_apprise_has_it
    assert base64.b64decode(real["attachments"][0]["base64"]) == JPEG
    assert test["alert"].keys() == real["alert"].keys()
    assert len(test["attachments"][0]["base64"]) > 100_000


@BOTH
@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_followed_with_the_alert_or_is_no_delivery(tmp_path, scheme, status):
    def page(request):
        request.send_response(200)
        request.end_headers()

    with Web(page, lambda request, _: request.path == "/" and (status, {"Location": "/b"})) as web:
        web.start()
        result = sent(tmp_path, address(web, scheme))
    if status in (302, 303):
        assert (result.stdout, web.posts) == ("json-1: NOT delivered\n", [])
        assert f"it answers {status}" in result.stderr
    else:
        assert (result.stdout, len(web.alerts("test"))) == ("json-1: sent\n", 1)


@BOTH
@pytest.mark.parametrize("status", [400, 413, 500])
def test_an_alert_goes_without_a_picture_that_is_refused(tmp_path, scheme, status):
    with Web(answer=lambda _, body: body["attachments"] and (status, {})) as web:
        web.start()
        assert f"without its picture: it answers {status}" in sent(tmp_path, address(web)).stderr
        with running(site_file(tmp_path, notify=[address(web, scheme)])) as site:
            site.announce("a")
            until(lambda: web.alerts("event"))
    assert len(web.alerts("event")) == 1
    assert f"json-1 gets alerts without their picture: it answers {status}" in site.log[0]


def test_a_slow_receiver_gets_an_alert_once(tmp_path):
    """It answers only when Apprise, left to itself, has given up on a later request."""
    asked, gave_up = [], threading.Event()

    def answer(request, body):
        asked.append("alert" in body)
        gave_up.wait(PATIENCE_S)

    with Web(answer=answer) as web:
        web.start()
        with running(site_file(tmp_path, notify=[address(web), address(web, "json")])) as site:
            site.announce("a")
            until(lambda: len(asked) >= 2)
            assert not Apprise(address(web, "json")).notify("later")
            until(lambda: False in asked)
            gave_up.set()
            until(lambda: not any(each.undelivered() for each in site.service._outboxes))
    assert asked == [True, True, False]


@BOTH
def test_retry_after_is_honoured_even_when_more_alerts_come(tmp_path, scheme):
    asked = []

    def answer(request, body):
        asked.append(time.monotonic())
        return len(asked) == 1 and (429, {"Retry-After": "2"})

    with Web(answer=answer) as web:
        web.start()
        with running(site_file(tmp_path, notify=[address(web, scheme)], cool_down_s=0)) as site:
            site.announce("a")
            until(lambda: asked)
            site.announce("b")
            until(lambda: len(web.alerts("event")) == 2)
    assert asked[1] - asked[0] >= 2
    assert [each["id"] for each in web.alerts("event")] == ["a", "b"]


def test_retry_after_may_be_a_date_or_nonsense():
    texts = formatdate(time.time() + 600, usegmt=True), "soon", "-1", "9" * 30, None
    found = [from_status(503, text).retry_after_s for text in texts]
    assert found == pytest.approx([600, 0, 0, 3600, 0], abs=30)


@BOTH
def test_a_receiver_that_is_down_is_a_fault_for_the_others(tmp_path, scheme, monkeypatch):
    monkeypatch.setattr(alerts, "BLIP_S", 0)
    with Web() as down, Web() as other:
        other.start()
        urls = [address(down, scheme, "/hunter2"), address(other)]
        with running(site_file(tmp_path, notify=urls, cool_down_s=0)) as site:
            site.announce("a")
            (fault,) = until(lambda: other.alerts("fault"))
            site.announce("b")
            down.start()
            until(lambda: other.alerts("recovery"))
    cause = '"Drone at north" of 2026-07-01T12:00:00Z is not delivered: Connection refused'
    assert (fault["title"], fault["detail"]) == ("(json-1) is down", cause)
    assert [post["alert"]["id"] for post in down.posts] == ["a", "b"]
    assert "hunter2" not in f"{site.lines}{site.log}{other.posts}"


def test_a_receiver_that_hangs_is_a_fault_and_a_stop_names_what_waits(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "SLOW_S", 0.2)
    monkeypatch.setattr("skyfuse.site.running.service.LAST_DELIVERY_S", 0.1)
    with Web() as web:
        web.start()
        web.answering.clear()
        with running(site_file(tmp_path, notify=[address(web)])) as site:
            site.announce("a")
            assert "has not answered" in site.health("(json-1)", "down")
    assert site.log[0].startswith('json-1: "Drone at north" of 2026-07-01T12:00:00Z is not deliv')
    with running(site_file(tmp_path)) as site:
        until(lambda: site.log)
    assert site.log == ["json-1 is no longer a receiver. Alerts that wait for it: 1"]


def test_an_alert_is_given_up_only_if_it_is_refused_and_a_later_one_is_taken(tmp_path):
    class Fussy(Kept):
        refuses = "abcd"

        def send(self, alert, snapshot):
            if alert["id"] in self.refuses:
                raise Undelivered("it answers 400", "refused")
            super().send(alert, snapshot)

    with running(site_file(tmp_path, cool_down_s=0), [fussy := Fussy()]) as site:
        site.announce("a")
        site.health("(list)", "down")
        fussy.refuses = "bcd"
        for name in "bcde":
            site.announce(name, sky=name)
        until(lambda: len(fussy.alerts) == 2)
    assert [each["id"] for each in fussy.alerts] == ["a", "e"]
    assert [text.split('"')[:2] for text in site.log] == [
        ["list did not get ", f"Drone at {name}"] for name in "bcd"
    ]


@pytest.mark.parametrize("scheme", ["https", "jsons"])
def test_a_private_certificate_is_named_as_the_cause_until_its_authority_is_given(tmp_path, scheme):
    secure, authority = certificate(tmp_path)
    with Web() as web:
        web.start(secure)
        assert "certificate is not trusted" in sent(tmp_path, address(web, scheme)).stderr
        assert sent(tmp_path, address(web, scheme), ca_file=authority.name).exit_code == 0
    assert len(web.posts) == 1
    result = sent(tmp_path, address(web, scheme), ca_file="key")
    assert (result.exit_code, "ca_file: it must hold certificates" in result.stderr) == (2, True)


class _Mail(socketserver.StreamRequestHandler):
    """It knows no one called nobody, and takes no large message."""

    def handle(self):
        self.wfile.write(b"220 mail\r\n")
        for line in self.rfile:
            answer = b"550 unknown" if b"nobody" in line else b"250 ok"
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                answer = b"552 too large" if len(text) > 50_000 else b"250 ok"
                self.server.mails += [text] * (answer == b"250 ok")
            self.wfile.write(answer + b"\r\n")


def test_mail_with_a_private_certificate_a_size_limit_and_an_unknown_recipient(tmp_path):
    secure, authority = certificate(tmp_path)
    with socketserver.ThreadingTCPServer((HOST, 0), _Mail) as server:
        server.socket, server.mails = secure.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        port = server.server_address[1]
        url = f"mailtos://{HOST}:{port}?mode=ssl&from=sky@example.org&to=guard@example.org"
        assert "certificate is not trusted" in sent(tmp_path, url).stderr
        assert (
            "picture: the mail server answers 552" in sent(tmp_path, url, ca_file=authority).stderr
        )
        path = site_file(tmp_path, notify=[f"{url},nobody@example.org"], ca_file=authority)
        with running(path) as site:
            site.announce("a")
            until(lambda: site.log)
        server.shutdown()
    assert len(server.mails) == 2
    assert site.log[0].endswith("a part of it arrived: the mail server refuses a recipient")
