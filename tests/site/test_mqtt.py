"""Alerts, states and Home Assistant's entities, on a real broker."""

import gc
import json
import socket
from contextlib import suppress

import jinja2
import psutil
import pytest
from click.testing import CliRunner

from alerting import JPEG, NOON, Link, certificate, heard, running, site_file, subscriber
from skyfuse.cli import main
from skyfuse.site.alerts import alerts, mqtt
from skyfuse.site.health.states import Condition
from watching import HOST, free_port, mosquitto, until

LABEL = "skyfuse/sky/north/label/drone"


@pytest.fixture
def broker(tmp_path):
    with mosquitto(tmp_path) as server:
        server.start()
        yield server


def site_at(folder, port, sources=("north",), more=None, **alerts):
    own = {"host": HOST, "port": port} | (more or {})
    return site_file(folder, sources, mqtt=own, cool_down_s=0, **alerts)


def test_a_reset_on_our_side_leaves_it_online_and_repeats_no_news(tmp_path, broker):
    link = Link(broker.port)
    with subscriber(broker.port) as home, running(site_at(tmp_path, link.port)) as site:
        site.announce("a")
        home.latest("skyfuse/last_alert")
        ((near, far),) = link.pairs
        near.shutdown(socket.SHUT_RDWR)
        site.health("(mqtt)", "ok")
        # Unless the broker has ended the old connection, this brings its will.
        with suppress(OSError):
            far.shutdown(socket.SHUT_RDWR)
        site.announce("b", snapshot=None)
        until(lambda: len(heard(home, "skyfuse/last_alert")) > 1)
        assert heard(home, "skyfuse/status")[-1] == b"online"
        assert [json.loads(each)["id"] for each in heard(home, "skyfuse/last_alert")] == ["a", "b"]
        assert heard(home, "skyfuse/sky/north/snapshot") == [JPEG]

        home.messages.clear()
        home.client.publish("skyfuse/status", "offline", retain=True)
        home.latest("skyfuse/status", b"online")


def test_a_denied_topic_is_no_delivery_and_its_alert_waits(tmp_path):
    (tmp_path / "acl").write_text("topic readwrite #\ntopic deny skyfuse/alert\n")
    with mosquitto(tmp_path, f"acl_file {tmp_path / 'acl'}") as broker:
        broker.start()
        path = site_at(tmp_path, broker.port)
        result = CliRunner().invoke(main, ["test-alert", "--config", str(path)])
        assert result.stdout == "mqtt: NOT delivered\n"
        with running(path) as site:
            site.announce("a")
            assert site.health("(mqtt)", "down").endswith("topic skyfuse/alert: Not authorized")
        broker.kill()
        (tmp_path / "acl").write_text("topic readwrite #\n")
        broker.start()
        with subscriber(broker.port) as home, running(path):
            assert json.loads(home.latest("skyfuse/alert"))["id"] == "a"


def test_what_waited_for_the_broker_arrives_in_order(tmp_path, broker, monkeypatch):
    monkeypatch.setattr(alerts, "BLIP_S", 0)
    with subscriber(broker.port) as home, running(site_at(tmp_path, port := free_port())) as site:
        assert site.health("(mqtt)", "down") == "Connection refused"
        for state in ("down", "ok"):
            site.service._notice_health("north", Condition(state))
            site.service._alerts.tick()
        site.announce("a")
        Link(broker.port, port)
        until(lambda: len(heard(home, "skyfuse/last_alert")) == 3)
    for topic in ("skyfuse/alert", "skyfuse/last_alert"):
        titles = [json.loads(each)["title"] for each in heard(home, topic)]
        assert titles == ["north is down", "north works again", "Drone at north"]


def test_a_label_that_a_kill_left_on_goes_off_before_it_is_online(tmp_path, broker):
    with subscriber(broker.port) as home:
        left = {LABEL: "ON", "skyfuse/sky/north/status": "online", "skyfuse/status": "offline"}
        for topic, payload in left.items():
            home.client.publish(topic, payload, 1, retain=True).wait_for_publish()
        with running(site_at(tmp_path, broker.port)) as site:
            site.dispatcher.end(site.announce("old", old=True), NOON, JPEG)
            home.latest("skyfuse/status", b"online")
        home.latest("skyfuse/status", b"offline")
    assert heard(home, LABEL) == [b"ON", b"OFF"]
    assert home.messages.index((LABEL, b"OFF")) < home.messages.index(("skyfuse/status", b"online"))


def retained(port):
    with subscriber(port) as home:
        return {topic: payload for topic, payload in home.messages if topic != "mark"}


def test_home_assistant_follows_a_renamed_source_and_another_prefix(tmp_path, broker):
    foreign = "homeassistant/sensor/other/x/config"
    with subscriber(broker.port) as home:
        home.client.publish(foreign, "{}", 1, retain=True).wait_for_publish()
        with running(site_at(tmp_path, broker.port, ["north", "gate"])) as site:
            for sky in ("north", "gate"):
                site.announce(sky, sky=sky)
                site.service._notice_health(sky, Condition("ok"))
            home.latest("skyfuse/last_alert")
        home.latest("skyfuse/status", b"offline")
        assert sum("gate" in topic for topic in retained(broker.port)) == 7
        with running(site_at(tmp_path, broker.port, more={"discovery": "home/ha"})):
            home.latest("skyfuse/status", b"online")
            kept = retained(broker.port)
            home.messages.clear()
            until(lambda: home.client.publish("homeassistant/status", "online") and home.messages)
            last = json.loads(home.latest("home/ha/sensor/skyfuse/last_alert/config"))
        home.latest("skyfuse/status", b"offline")
        assert not heard(home, "skyfuse/last_alert")
    assert [topic for topic in kept if "gate" in topic or "homeassistant" in topic] == [foreign]
    assert kept["skyfuse/sky/north/snapshot"] == JPEG
    assert last["force_update"] is True
    fault = json.loads(kept["home/ha/binary_sensor/skyfuse/source_north/config"])["value_template"]
    lines = {}, {"value_json": {"label": "ok"}}, {"value_json": {"label": "black"}}
    assert [jinja2.Template(fault).render(line) for line in lines] == ["None", "OFF", "ON"]
    each = json.loads(kept["home/ha/event/skyfuse/alert/config"])
    alert = json.loads(kept["skyfuse/last_alert"])
    said = json.loads(jinja2.Template(each["value_template"]).render(value_json=alert))
    assert (said["event_type"] in each["event_types"], said["title"]) == (True, alert["title"])


def test_a_broker_without_mqtt_5_is_still_served(tmp_path, broker):
    link = Link(broker.port, only_version_3=True)
    with subscriber(broker.port) as home, running(site_at(tmp_path, link.port)) as site:
        site.announce("a")
        assert json.loads(home.latest("skyfuse/alert"))["id"] == "a"


def test_a_snapshot_that_is_too_large_for_the_broker_stops_no_alert(tmp_path):
    with mosquitto(tmp_path, "max_packet_size 2000") as broker:
        broker.start()
        with subscriber(broker.port) as home, running(site_at(tmp_path, broker.port)) as site:
            site.announce("a")
            assert json.loads(home.latest("skyfuse/alert"))["id"] == "a"


def test_a_broker_with_a_private_certificate(tmp_path):
    _, authority = certificate(tmp_path)
    with mosquitto(tmp_path, f"certfile {authority}", f"keyfile {tmp_path / 'key'}") as broker:
        broker.start()
        with running(site_at(tmp_path, broker.port, more={"tls": True})) as site:
            assert "certificate is not trusted" in site.health("(mqtt)", "down")
        path = site_at(tmp_path, broker.port, more={"tls": True}, ca_file=authority)
        assert CliRunner().invoke(main, ["test-alert", "--config", str(path)]).exit_code == 0


def test_a_refused_login_is_a_fault_and_its_retries_leak_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt, "LONGEST_PAUSE_S", 0)
    monkeypatch.setattr(mqtt, "FIRST_PAUSE_S", 0)
    tries, connection = [], mqtt.Connection
    monkeypatch.setattr(mqtt, "Connection", lambda *given: tries.append(1) or connection(*given))
    with mosquitto(tmp_path, "allow_anonymous false") as broker:
        broker.start()
        with running(site_at(tmp_path, broker.port)) as site:
            assert site.health("(mqtt)", "down") == "the broker refuses skyfuse: Not authorized"
            gc.disable()
            try:
                files, count = psutil.Process().num_fds(), len(tries)
                until(lambda: len(tries) > count + 30)
                assert psutil.Process().num_fds() < files + 15
            finally:
                gc.enable()
