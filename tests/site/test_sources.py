"""Cameras and microphones as users have them."""

import base64
import os
import sys
import time
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from cameras import alsa_config, over_udp, send_live, udp_only_mediamtx
from making import ffmpeg, hear, tone, write_sound
from skyfuse.site.store.clips import cut_clip
from watching import HOST, LONGER_S, RECORDING, Watch, Web, camera, patched, played, until

PASSWORD = "p@ss#hunter2"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)


SLOW_TO_OPEN = f"live.SILENT_S = opening.OPENING_S = {LONGER_S}"
"""FFmpeg studies such a stream for seconds, which must not become the fault that is reported."""


def states(watch):
    return [line["label"] for line in watch.of("health")]


def test_a_camera_that_offers_only_udp_with_its_password_from_the_environment(clips, tmp_path):
    with (
        udp_only_mediamtx(tmp_path, "admin", PASSWORD) as server,
        over_udp(camera(clips / "hover.mkv", server.port)) as sender,
    ):
        server.start()
        sender.start()
        with Watch(f"rtsp://admin:${{CAMERA_PASSWORD}}@{HOST}:{server.port}/sky") as watch:
            event = watch.next("start", "drone")
    assert event["sources"] == [f"{HOST}:{server.port}"]
    assert "hunter2" not in f"{watch.process.args}{watch.lines}{watch.log}"


def test_a_camera_that_only_serves_snapshots(clips):
    ffmpeg("-i", clips / "hover.mp4", "-r 10 -q:v 2 %03d.jpg")
    pictures = [each.read_bytes() for each in sorted(Path().glob("*.jpg"))]
    login = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
    asked, page = count(1), []

    def serve(request):
        if request.headers["Authorization"] != login:
            request.send_response(401)
            request.send_header("WWW-Authenticate", 'Basic realm="camera"')
            return request.end_headers()
        assert request.path == "/snapshot.jpg"
        if next(asked) % 15 == 0:
            return request.send_error(503)
        body = page[0] if page else pictures[int(10 * time.monotonic()) % len(pictures)]
        request.send_response(200)
        request.send_header("Content-Type", "image/jpeg")
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        request.wfile.write(body)

    with Web(serve) as web:
        web.start()
        with Watch(f"http://admin:${{CAMERA_PASSWORD}}@{HOST}:{web.port}/snapshot.jpg") as watch:
            watch.next("start", "drone")
            assert states(watch) == ["ok"]
            page.append(b"<html>Please log in</html>")
            event = watch.next("end", "drone")
            until(lambda: states(watch) == ["ok", "down"], watch.story)
    assert played(event["clip"])["h264"] > 1.5


def test_a_camera_is_not_ok_until_its_first_key_frame_and_is_waited_for(clips):
    ffmpeg("-stream_loop 9 -i", clips / "hover.mkv", "-c:v copy -c:a aac long.mp4")
    requests, key_frames = [], []

    def sent(packet):
        return key_frames or not (packet.stream.type == "video" and packet.is_keyframe)

    def serve(request):
        requests.append(request)
        send_live(request, "long.mp4", sent)

    with Web(serve) as web:
        web.start()
        program = patched(SLOW_TO_OPEN, "live.GONE_S, liveness.SILENT_S = 6, 7")
        with Watch(f"http://{HOST}:{web.port}/a.ts", program=program) as watch:
            assert "no key frame yet" in watch.next("health")["detail"]
            key_frames.append(True)
            watch.next("start", "drone")
            assert (states(watch), len(requests)) == (["down", "ok"], 1)
            watch.process.terminate()
            event = watch.next("end", "drone")
    assert played(event["clip"]).keys() == {"h264", "aac"}


def test_a_clip_begins_shortly_before_its_event_however_old_the_key_frame(clips):
    late = "-vf tpad=start_duration=36:start_mode=clone -c:v libx264 -preset ultrafast -crf 16"
    ffmpeg("-i", clips / "mute.mp4", late, "-g 900 -sc_threshold 0 rare.ts")
    program = patched(RECORDING)
    with Path("rare.ts").open("rb") as stream, Watch("-", stdin=stream, program=program) as watch:
        event = watch.next("end", "drone")
    starts = (datetime.fromisoformat(each["start"]) for each in (event, event["clips"][0]))
    assert (next(starts) - next(starts)).total_seconds() == pytest.approx(4, abs=0.1)
    assert played(event["clip"])["h264"] == pytest.approx(12, abs=0.3)


PAUSES = """
import sys, time, types
def sleep(seconds):
    print("pause", seconds, file=sys.stderr, flush=True)
live.time = types.SimpleNamespace(monotonic=time.monotonic, sleep=sleep)
"""


def test_the_pauses_start_again_after_a_good_spell(clips):
    asked = count(1)

    def serve(request):
        if next(asked) != 5:
            return request.send_error(503)
        send_live(request, clips / "hover.mp4", lambda packet: packet.pts * packet.time_base < 4)

    with Web(serve) as web:
        web.start()
        with Watch(f"http://{HOST}:{web.port}/a.ts", program=patched(PAUSES)) as watch:
            until(lambda: sum(line.startswith("pause") for line in watch.log) >= 6)
    pauses = [float(line.split()[1]) for line in watch.log if line.startswith("pause")]
    assert pauses[:6] == [1, 2, 4, 8, 1, 2]


def test_pictures_that_come_too_seldom_to_be_judged_are_a_fault(clips):
    ffmpeg("-i", clips / "hover.mp4", "-r 1 %03d.jpg")
    pictures, began = sorted(Path().glob("*.jpg")), time.monotonic()

    def serve(request):
        request.send_response(200)
        request.end_headers()
        shown = int((time.monotonic() - began) / 3) % len(pictures)
        request.wfile.write(pictures[shown].read_bytes())

    with Web(serve) as web:
        web.start()
        with Watch(f"http://{HOST}:{web.port}/snap.cgi", program=patched(SLOW_TO_OPEN)) as watch:
            assert "too seldom" in watch.next("health", "down")["detail"]


@pytest.mark.skipif(sys.platform != "linux", reason="uses ALSA's own virtual devices")
@pytest.mark.parametrize(("device", "channels"), [("yard", 1), ("plug:yard", 4)])
def test_a_microphone_keeps_its_channels(clips, device, channels):
    Path("alsa.conf").write_text(alsa_config(channels))
    sound = np.frombuffer(
        ffmpeg("-ss 4 -i", clips / "pass.wav", "-t 5 -ar 48000 -f s16le -"), "<i2"
    )
    gains = 0.5 ** np.arange(channels)
    np.outer(sound, gains).astype("<i2").tofile("air")
    with Watch(f"mic:{device}", env=os.environ | {"ALSA_CONFIG_PATH": "alsa.conf"}) as watch:
        watch.next("start", "drone")
        watch.process.terminate()
        event = watch.next("end", "drone")
    assert event["start_s"] == pytest.approx(2, abs=1)
    levels = hear(event["clip"]).std(axis=0)
    assert levels / levels[0] == pytest.approx(gains, rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="uses ALSA's own virtual devices")
def test_a_microphone_without_16_bit_samples_opens():
    Path("alsa.conf").write_text(alsa_config(2))
    Path("air").write_bytes(np.random.default_rng(0).bytes(10**6))
    with Watch("mic:floats", env=os.environ | {"ALSA_CONFIG_PATH": "alsa.conf"}) as watch:
        assert watch.next("health")["label"] == "ok"


@pytest.mark.parametrize("channels", [6, 8, 10])
def test_a_clip_keeps_up_to_eight_channels_each_in_full(tmp_path, channels):
    pitches = 1000 + 200 * np.arange(channels)
    samples = np.stack([tone(hz, level=0.01 if hz < 1400 else 0.2) for hz in pitches], axis=1)
    cut_clip(write_sound(tmp_path / "a.wav", samples), 0, 2, tmp_path / "a.mp4", True, None)
    heard = hear(tmp_path / "a.mp4")
    found = np.abs(np.fft.rfft(heard, axis=0)).argmax(axis=0) * 8000 / len(heard)
    assert found == pytest.approx(pitches[-8:], abs=2)
