"""A real RTSP server, broker and web server, each killed and started again in mid-event."""

import base64
import json
import signal
import time
from pathlib import Path

import pytest

from alerting import certificate, subscriber
from making import ffmpeg
from watching import (
    HOST,
    Subscriber,
    Watch,
    Web,
    camera,
    mediamtx,
    mosquitto,
    patched,
    played,
    skyfuse,
    stored,
    until,
)

PASSWORD = "p@ss#hunter2"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)


def site(sources, **alerts):
    content = {"store": "store", "sources": sources, "alerts": alerts}
    Path("site.yaml").write_text(json.dumps(content, default=str))
    return "--config", "site.yaml"


def test_a_camera_that_is_absent_dies_returns_changed_and_stalls(clips, tmp_path):
    with (
        mediamtx(tmp_path, "admin", PASSWORD) as server,
        camera(clips / "hover.mkv", server.port) as first,
        camera(clips / "larger.mp4", server.port) as second,
        Web() as web,
    ):
        web.start()
        url = f"rtsp://admin:${{CAMERA_PASSWORD}}@{HOST}:{server.port}/sky"
        sources = {
            "roof": url,
            "wrong": url.replace("admin:", "admin:x"),
            "file": clips / "drone.mp4",
        }
        options = site(sources, notify=[f"http://{HOST}:{web.port}/"], cool_down_s=0)
        with Watch(*options, program=patched("live.LONGEST_PAUSE_S = 1")) as watch:
            assert watch.next("health", "down", source="roof")["detail"] == "Connection refused"
            until(lambda: "roof is down" in [each["title"] for each in web.alerts("fault")])
            until(lambda: web.alerts("event"), watch.story)
            server.start()
            first.start()
            one = watch.next("start", "drone", sky="roof")
            watch.next("update", id=one["id"])
            server.kill()
            first.kill()
            one = watch.next("end", id=one["id"])
            server.start()
            second.start()
            other = watch.next("start", "drone", sky="roof")
            server.signal(signal.SIGSTOP)
            assert "came for 10 s" in watch.next("health", "down", source="roof")["detail"]
            until(lambda: watch.of("end")[-1]["id"] == other["id"])
            watch.stop()

    def states(source):
        return [line["label"] for line in watch.of("health") if line["source"] == source]

    assert states("roof") == ["down", "ok", "down", "ok", "down"]
    assert (states("wrong"), states("file")) == (["down"], ["ok", "ended"])
    assert [each["sky"] for each in stored("store")] == ["file", "roof", "roof"]
    assert [each["sky"] for each in web.alerts("event")] == ["file", "roof", "roof"]
    assert web.alerts("recovery")[0]["title"] == "roof works again"
    assert played(one["clip"]).keys() == {"h264", "aac"}
    kept = b"".join(path.read_bytes() for path in Path("store").rglob("*.*"))
    assert "hunter2" not in f"{watch.lines}{watch.log}{web.posts}{kept}"


LATE_TIMEOUT = patched("opening.SILENT_S += 2")


def test_what_a_dead_camera_leaves_in_the_decoder_is_no_recovery(clips):
    """The read times out after the silence is noticed. By default, either may come first."""
    data, requests = ffmpeg("-stream_loop 2 -i", clips / "drone.mp4", "-c copy -f mpegts -"), []

    def serve(request):
        requests.append(request)
        if len(requests) == 1:
            request.send_response(200)
            request.end_headers()
            request.wfile.write(data)
            request.rfile.read()

    with Web(serve) as web:
        web.start()
        with Watch(f"http://{HOST}:{web.port}/a.ts", program=LATE_TIMEOUT) as watch:
            until(lambda: len(requests) > 1)
            watch.stop()
    assert [line["label"] for line in watch.of("health")] == ["ok", "down"]


def test_alerts_outlast_the_receivers_and_skyfuse_itself(clips, tmp_path):
    ffmpeg("-stream_loop 20 -i", clips / "hover.mp4", "-c copy", tmp_path / "long.mp4")
    with mosquitto(tmp_path) as broker, Web() as web:
        receivers = {
            "notify": [f"json://{HOST}:{web.port}"],
            "mqtt": {"host": HOST, "port": broker.port},
        }
        options = site({"roof": "long.mp4"}, **receivers, cool_down_s=0, faults=False)
        tried = skyfuse("test-alert", *options)
        assert (tried.returncode, tried.stdout) == (
            1,
            "json-1: NOT delivered\nmqtt: NOT delivered\n",
        )
        with Watch(*options) as watch:
            lost = watch.next("start", "drone")

        broker.start()
        web.start()
        web.answering.clear()
        with subscriber(broker.port) as home, Watch(*options) as watch:
            event = watch.next("start", "drone")
            watch.next("update")
            assert web.posts == []
            web.answering.set()
            until(lambda: event["id"].encode() in home.latest("skyfuse/alert"))
            told = [
                json.loads(text)["id"] for topic, text in home.messages if topic == "skyfuse/alert"
            ]
            assert told == [lost["id"], event["id"]]
            until(lambda: {each["id"] for each in web.alerts("event")} == set(told))
            picture = base64.b64decode(web.posts[0]["attachments"][0]["base64"])
            assert picture == Path(lost["snapshot"]).read_bytes()

            broker.kill()
            broker.start()
            with Subscriber(broker.port) as home:
                topic = "homeassistant/binary_sensor/skyfuse/sky_roof_label_drone/config"
                drone = json.loads(home.latest(topic))
                home.latest(drone["state_topic"], b"ON")
                for each in drone["availability"]:
                    home.latest(each["topic"], b"online")
                image = json.loads(
                    home.latest("homeassistant/image/skyfuse/sky_roof_snapshot/config")
                )
                assert home.latest(image["image_topic"]) == Path(event["snapshot"]).read_bytes()
                assert json.loads(home.latest("skyfuse/last_alert"))["id"] == event["id"]
                home.messages.clear()
                home.client.publish("homeassistant/status", "online")
                home.latest(topic)

                tried = skyfuse("test-alert", *options)
                assert (tried.returncode, tried.stdout) == (0, "json-1: sent\nmqtt: sent\n")
                assert [each["title"] for each in web.alerts("test")] == ["Test alert"]
                home.latest("skyfuse/status", b"online")
                watch.process.kill()
                home.latest("skyfuse/status", b"offline")


def test_a_camera_of_jpeg_pictures_is_timed_by_their_arrival(clips):
    stream = ffmpeg("-i", clips / "hover.mp4", "-r 10 -q:v 2 -f mpjpeg -")
    pictures = [b"--ffmpeg" + each for each in stream.split(b"--ffmpeg")[1:-1]]

    def serve(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=ffmpeg")
        request.end_headers()
        began = time.monotonic()
        for number, picture in enumerate(pictures):
            time.sleep(max(began + number / 10 - time.monotonic(), 0))
            request.wfile.write(picture)

    with Web(serve) as web:
        web.start()
        with Watch(f"http://{HOST}:{web.port}/video?password=hunter2") as watch:
            event = watch.next("end", "drone")
    # At the 25 frames a second that FFmpeg takes for granted, it would last under 5 s.
    assert event["end_s"] > 6
    assert event["sources"] == [f"{HOST}:{web.port}"]
    assert played(event["clip"])["h264"] > 6


def test_a_file_on_a_web_server_ends_and_its_certificate_is_checked(clips, tmp_path):
    data = ffmpeg("-i", clips / "drone.mp4", "-c copy -f mpegts -")

    def serve(request):
        request.send_response(200)
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        request.wfile.write(data)

    secure, _ = certificate(tmp_path)
    with Web(serve) as web:
        web.start(secure)
        url = f"https://{HOST}:{web.port}/a.ts"
        with Watch(url) as watch:
            assert watch.next("health")["label"] == "down"
        with Watch(*site({"roof": {"url": url, "verify_tls": False}})) as watch:
            assert watch.wait() == 0
    assert [line["label"] for line in watch.of("end")] == ["drone"]
