"""`skyfuse watch` on files, pipes, folders and a virtual microphone."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime

import cv2
import numpy as np
import pytest
from imageio_ffmpeg import get_ffmpeg_exe

from making import ffmpeg, hear
from skyfuse import Model
from skyfuse.engine.model_file import SHIPPED
from skyfuse.files import file_digest
from watching import (
    AS_SHIPPED,
    AT_ONCE,
    RECORDING,
    Watch,
    judged,
    patched,
    played,
    skyfuse,
    stored,
    until,
)


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(events, prediction):
    found = [(each["start_s"], each["end_s"], each["label"], each["confidence"]) for each in events]
    wanted = [
        (each.start_s, each.end_s, each.label, each.confidence) for each in prediction.segments
    ]
    assert wanted
    assert found == [pytest.approx(each, abs=0.005) for each in wanted]
    tracks = [track for each in events for track in each["tracks"]]
    assert [len(each["boxes"]) for each in tracks] == [len(t.boxes) for t in prediction.tracks]


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def site(**sources):
    with open("site.yaml", "w") as file:  # noqa: PTH123
        json.dump({"store": "store", "sources": sources}, file, default=str)
    return "--config", "site.yaml"


def test_a_replayed_file_gives_predicts_events_with_all_that_belongs_to_them(clips, model):
    before = time.time()
    with Watch(clips / "pass.mp4", program=AS_SHIPPED) as watch:
        assert watch.wait() == 0
    kinds = [line["type"] for line in watch.lines if line["type"] != "health"]
    assert (kinds[0], set(kinds[1:-1]), kinds[-1]) == ("start", {"update"}, "end")
    assert all({"id", "time", "label", "confidence"} <= line.keys() for line in watch.lines)
    (event,) = stored("skyfuse-store")
    assert_same([event], prediction := model.predict(clips / "pass.mp4"))
    assert event.items() <= watch.of("end")[0].items()
    assert {line["id"] for line in watch.lines} == {event["id"], "pass.mp4"}
    assert (event["sources"], event["sensors"]) == (["pass.mp4"], ["audio", "thermal"])
    assert (event["model"], event["state"]) == (file_digest(SHIPPED), "ended")
    assert before + 6 < seconds(event["start"]) < seconds(event["end"]) < time.time()

    lead_s = seconds(event["start"]) - seconds(event["clips"][0]["start"])
    assert 3.9 < lead_s < 5.1
    length_s = seconds(event["end"]) - seconds(event["start"])
    after_s = min(2, prediction.duration_s - prediction.segments[0].end_s)
    assert played(event["clip"]) == pytest.approx(
        dict.fromkeys(["h264", "aac"], lead_s + length_s + after_s), abs=0.3
    )
    # The sky is grey, so whatever has colour is the box or its label.
    coloured = np.ptp(cv2.imread(event["snapshot"]), axis=2) > 60
    boxes = np.rint([box[1:] for box in prediction.tracks[0].boxes]).astype(int)
    assert any(
        coloured[y + h // 2, x - 2] and coloured[y + h + 2, x + w // 2] for x, y, w, h in boxes
    )


@pytest.mark.parametrize(
    ("name", "options", "codecs"),
    [
        ("pass.mp4", "-c copy -f mpegts", {"h264", "aac"}),
        ("pass.mp4", "-c:v ffv1 -c:a pcm_s16le -f matroska", {"h264", "aac"}),
        ("mute.mp4", "-c copy -f h264", {"h264"}),
        ("pass.wav", "-f wav", {"aac"}),
    ],
)
def test_standard_input_may_come_faster_than_real_time(
    clips, model, tmp_path, name, options, codecs
):
    ffmpeg("-i", clips / name, options, path := tmp_path / "stream")
    # With its own deadline for shedding, which being ahead of the clock must not trip.
    program = patched(RECORDING, patient=False)
    with Watch("-", "--store", "store", stdin=subprocess.PIPE, program=program) as watch:
        watch.process.stdin.write(path.read_bytes())
        watch.process.stdin.close()
        assert watch.wait() == 0
    assert [line["label"] for line in watch.of("health")] == ["ok", "ended"]
    assert_same(events := stored("store"), model.predict(path))
    assert played(events[0]["clip"]) == pytest.approx(dict.fromkeys(codecs, 13), abs=1.5)
    assert cv2.imread(events[0]["snapshot"]).std() > 5


def test_skies_masks_and_thresholds(clips, model):
    path = clips / "mute.mp4"
    boxes = np.array(model.predict(path).tracks[0].boxes)[:, 1:] / (320, 256, 320, 256)
    around = [boxes[:, :2].min(axis=0).tolist(), (boxes[:, :2] + boxes[:, 2:]).max(axis=0).tolist()]
    options = site(
        camera={"url": path, "sky": "north"},
        microphone={"url": clips / "pass.wav", "sky": "north"},
        masked={"url": path, "masks": [around]},
        beside={"url": path, "masks": [[[0, 0.98], [1, 0.98], [1, 1]]], "sensor": "visible"},
        doubting={"url": path, "thresholds": {"drone": 1}},
        deaf={"url": clips / "pass.mp4", "sound": False, "thresholds": {"bird": 1}},
    )
    with Watch(*options) as watch:
        assert watch.wait() == 0
    events = {each["sky"]: each for each in stored("store")}
    assert {sky: (each["sources"], each["sensors"]) for sky, each in events.items()} == {
        "north": (["camera", "microphone"], ["audio", "thermal"]),
        "beside": (["beside"], ["visible"]),
        "deaf": (["deaf"], ["thermal"]),
    }
    assert_same([events["north"]], model.predict(path, clips / "pass.wav"))
    assert [clip["source"] for clip in events["north"]["clips"]] == ["camera", "microphone"]
    assert played(events["deaf"]["clip"]).keys() == {"h264"}


ECHO = """
import itertools, signal, types
from skyfuse.cli import common
from skyfuse.site.running.service import Service
common.time = types.SimpleNamespace(monotonic=itertools.count(0, 0.02).__next__)
finish = Service._finish
Service._finish = lambda *given: signal.raise_signal(signal.SIGTERM) or finish(*given)
"""
"""A second signal comes while the watch is stopping, and by its clock 20 ms after the first."""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_what_was_announced_outlasts_a_signal(clips, number):
    stream = ffmpeg("-i", clips / "hover.mp4", "-c copy -f mpegts -")
    with Watch("-", stdin=subprocess.PIPE, program=patched(RECORDING, ECHO)) as watch:
        watch.process.stdin.write(stream)
        watch.process.stdin.flush()
        told = watch.next("update", "drone")
        assert "another skyfuse is watching" in skyfuse("watch", clips / "drone.mp4").stderr
        assert stored("skyfuse-store")[0]["state"] == "open"
        watch.process.send_signal(number)
        assert watch.wait() == (0 if number == signal.SIGTERM else -number)
    if number == signal.SIGKILL:
        with Watch(".") as watch:
            assert watch.next("end")["id"] == told["id"]
            until(lambda: watch.of("health"), watch.story)
    (event,) = stored("skyfuse-store")
    assert event["state"] == ("ended" if number == signal.SIGTERM else "interrupted")
    assert (event["id"], event["start"]) == (told["id"], told["start"])
    assert event["end"] >= told["end"]
    assert played(event["clip"])["h264"] > 3
    assert len(os.listdir("skyfuse-store/clips")) == 1  # noqa: PTH208


def test_a_recorders_files_are_each_judged_once_at_their_own_times(clips, tmp_path):
    (folder := tmp_path / "recorder").mkdir()
    for name in ("20261025_120000", "20261025_120006"):
        shutil.copy(clips / "drone.mp4", folder / f"cam_{name}.mp4")
    (folder / "notes.txt").write_text("Moved the mast")
    stream = ffmpeg("-i", clips / "mute.mp4", "-c copy -f mpegts -")
    options = site(recorder={"url": folder, "time_zone": "Europe/Oslo"})
    with Watch(*options) as watch:
        joined = watch.next("end", "drone")
        # The recorder pauses for so long that its file seems finished.
        (growing := folder / "cam_20261025_130000.ts").write_bytes(stream[: int(0.8 * len(stream))])
        early = watch.next("end", "drone")
        with growing.open("ab") as file:
            file.write(stream[int(0.8 * len(stream)) :])
        until(lambda: stored("store")[-1]["end"] > early["end"])
    assert (joined["start"], joined["end"][10:19]) == ("2026-10-25T11:00:00.000Z", "T11:00:12")
    assert len(joined["clips"]) == 2

    (folder / "cam_20261025_120000.mp4").unlink()
    (folder / "cam_20261025_120006.mp4").rename(folder / "kept.mp4")
    stamp = "-c copy -metadata creation_time=2026-10-26T08:00:00Z"
    ffmpeg("-i", clips / "drone.mp4", stamp, folder / "cam_20200101_000000.mp4")
    with Watch(*options) as watch:
        watch.next("end", "drone")
    assert len(watch.of("start")) == 1
    starts = [each["start"][5:19] for each in stored("store")]
    assert starts == ["10-25T11:00:00", "10-25T12:00:06", "10-26T08:00:00"]


STALL = """
import itertools, threading
from skyfuse.site.events.dispatcher import Dispatcher
announce, starts = Dispatcher.announce, itertools.count(1)
def stalling(dispatcher, kind, *given, **named):
    if kind == "start" and next(starts) == 3:
        threading.Event().wait()
    announce(dispatcher, kind, *given, **named)
Dispatcher.announce = stalling
"""
"""It gets no further than its third event, however late the kill comes."""


def test_a_kill_in_the_middle_of_a_file_repeats_no_event(clips, model, tmp_path):
    (folder := tmp_path / "recorder").mkdir()
    ffmpeg("-stream_loop 3 -i", clips / "mute.mp4", "-c copy", folder / "a.mp4")
    store = folder / "ours" / "store"
    with Watch(folder, "--store", store, program=patched(AT_ONCE, STALL)) as first:
        for _ in range(2):
            first.next("start")
    with Watch(folder, "--store", store, program=patched(AT_ONCE)) as second:
        until(lambda: judged(store), second.story)
        second.stop()
    events, segments = stored(store), model.predict(folder / "a.mp4").segments
    assert [(e["start_s"], e["end_s"]) for e in events] == [(s.start_s, s.end_s) for s in segments]
    told = [line["id"] for line in first.of("start") + second.of("start")]
    assert len(told) == len(set(told)) == 4


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("-f lavfi -i anullsrc=r=8000:d=12 -f wav", "silent"),
        ("-f lavfi -i color=black:160x120:5:d=12 -c:v libx264 -f mpegts", "black"),
        ("-f lavfi -i smptebars=160x120:5:d=30 -c:v libx264 -g 10 -f mpegts", "frozen"),
    ],
)
def test_a_sensor_that_senses_nothing_is_a_fault(source, fault):
    with Watch("-", stdin=subprocess.PIPE, program=patched(RECORDING)) as watch:
        watch.process.stdin.write(ffmpeg(source, "-"))
        watch.process.stdin.close()
        watch.wait()
    assert [line["label"] for line in watch.of("health")] == ["ok", fault, "ended"]


SLOW_MACHINE = """
import time
from skyfuse.engine.monitor import Monitor
push = Monitor.push
Monitor.push = lambda *given: time.sleep(0.13) or push(*given)
"""


def test_work_is_shed_aloud_and_a_drone_is_still_found_in_what_is_left(clips):
    source = "-nostdin", "-v", "quiet", "-re", "-stream_loop", "-1", "-i", clips / "hover.mp4"
    command = [get_ffmpeg_exe(), *source, "-c", "copy", "-f", "mpegts", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as camera:
        with Watch("-", program=patched(SLOW_MACHINE, patient=False), stdin=camera.stdout) as watch:
            watch.next("health", "behind")
            watch.next("end", "drone")
            later = watch.next("start", "drone")
        camera.kill()
    assert later["start_s"] > watch.of("end")[0]["end_s"] + 1


@pytest.mark.skipif(sys.platform != "linux", reason="uses ALSA's own virtual device")
def test_a_microphone_that_is_absent_at_first(clips, tmp_path):
    device = 'pcm.yard { type file slave.pcm { type null } file "/dev/null" infile "air" }'
    (tmp_path / "alsa.conf").write_text(device)
    sound = ffmpeg("-i", clips / "pass.wav", "-ar 48000 -ac 2 -f s16le -")
    env = os.environ | {"ALSA_CONFIG_PATH": "alsa.conf"}
    # Another test's watch may have the usual port, which would add a line to the log.
    with Watch("mic:yard", "--listen", "0", env=env) as watch:
        watch.next("health", "down")
        (tmp_path / "new").write_bytes(sound)
        (tmp_path / "new").rename(tmp_path / "air")
        event = watch.next("end", "drone")
    assert (event["sources"], event["start_s"]) == (["mic:yard"], pytest.approx(6, abs=1))
    assert len(watch.log) == 2
    assert hear(event["clip"]).std() > 0.01


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give sources"),
        (["absent.mp4"], 2, "no such file or folder absent.mp4"),
        (["admin:hunter2@camera/stream"], 2, "no such file or folder"),
        (["ftp://admin:hunter2@127.0.0.1/a"], 2, "must start with rtsp://"),
        (["-", "-"], 2, "only one source"),
        (["notes.wav"], 1, "notes.wav: not a recording"),
    ],
)
def test_a_wrong_source_is_refused_at_once(tmp_path, arguments, status, message):
    (tmp_path / "notes.wav").write_text("no sound")
    done = skyfuse("watch", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "hunter2" not in done.stderr
