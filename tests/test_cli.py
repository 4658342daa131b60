import csv
import json
import os
import resource
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from distributed import LocalCluster

import stand_in
from skyfuse.cli import main
from stand_in import write_sound, write_video


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "skyfuse.engine.model", stand_in)
    for name in ("a.wav", "day/b.wav", "day/late/b.wav"):
        write_sound(tmp_path / name)
    with mock.patch.dict(os.environ):
        yield


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *arguments], catch_exceptions=False)


def records(*arguments):
    return [json.loads(line) for line in predict("--json", *arguments).stdout.splitlines()]


def outputs(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def segments(folder):
    with Path(folder, "segments.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_version():
    assert (
        CliRunner().invoke(main, ["--version"]).stdout == f"skyfuse, version {version('skyfuse')}\n"
    )


def test_json_has_a_line_for_each_file_in_the_order_given():
    Path("day/.DS_Store").write_bytes(b"\0\0\0\1Bud1")
    write_video(Path("clip.mp4"), sound=True)
    clip, *sounds = records("clip.mp4", "day", "./a.wav")
    assert [line["inputs"] for line in sounds] == [["day/b.wav"], ["day/late/b.wav"], ["./a.wav"]]
    assert clip == {
        "inputs": ["clip.mp4"],
        "sensors": ["visible", "audio"],
        "duration_s": pytest.approx(2, abs=0.1),
        "label": "drone",
        "probabilities": dict.fromkeys(stand_in.CLASSES, 0.05) | {"drone": 0.8},
        "verifier": None,
        "segments": [
            {
                "start_s": 0,
                "end_s": 1,
                "label": "drone",
                "confidence": 0.8,
                "count": 1,
                "tracks": [1],
            }
        ],
        "tracks": [
            {
                "id": 1,
                "input": 0,
                "label": "drone",
                "confidence": 0.8,
                "boxes": [[key / 5, 40 + 4 * key, 70, 10, 8] for key in range(6)],
            }
        ],
        "rates": [],
        "notes": [],
    }


@pytest.mark.parametrize(
    ("title", "options", "hertz", "origin", "words"),
    [
        ("phase", [], 1000, "assumed", "assumed"),
        ("fs = 2 kHz", [], 2000, "stated", "as its file states"),
        ("fs = 2 kHz", ["--rate", "500"], 500, "given", "as given"),
    ],
)
def test_a_radars_rate_is_always_shown(title, options, hertz, origin, words):
    Path("trace.txt").write_text("\n".join([title, *(str(step % 7) for step in range(2000))]))
    (record,) = records("trace.txt", *options)
    assert record["rates"] == [{"input": 0, "hertz": hertz, "origin": origin, "sensor": "radar"}]
    assert record["duration_s"] == 2000 / hertz
    shown = predict("trace.txt", "--out", "out", *options).stdout
    for text in (shown, Path("out/report.html").read_text()):
        assert f"radar at {hertz} Hz, {words}" in text


def test_table():
    write_video(Path("sky\x1b[2J.mp4"))
    result = predict("sky\x1b[2J.mp4")
    assert (result.exit_code, result.stderr) == (0, "")
    assert [line.split() for line in result.stdout.splitlines()] == [
        ["LABEL", "CONFIDENCE", "TIME", "SENSORS", "RECORDING"],
        ["drone", "80%", "0:02.0", "visible", r"sky\x1b[2J.mp4"],
        ["drone", "80%", "0:00.0", "-", "0:01.0", "segment"],
        ["drone", "80%", "0:00.0", "-", "0:01.0", "track", "1"],
    ]


def test_options_reach_the_model():
    write_video(Path("clip.mp4"))
    Path("own.onnx").write_text("model")
    options = ["--sensor", "thermal", "--min-confidence", "0.9", "--model", "own.onnx"]
    [line] = records("clip.mp4", *options)
    assert (line["sensors"], line["segments"]) == (["thermal"], [])


def test_together_is_one_event_whose_tracks_go_to_their_own_video():
    write_video(Path("clip.mp4"))
    [line] = records("--together", "a.wav", "clip.mp4", "--out", "out")
    assert (line["inputs"], line["sensors"]) == (["a.wav", "clip.mp4"], ["audio", "visible"])
    assert [row["recording"] for row in segments("out")] == ["a.wav + clip.mp4"]
    assert len(outputs("out")["clip.mp4.mot.txt"].splitlines()) == 11
    assert [track["input"] for track in line["tracks"]] == [1]
    assert "track 1 (clip.mp4)" in predict("--together", "a.wav", "clip.mp4").stdout
    assert b"(clip.mp4)" in outputs("out")["report.html"]


def test_a_recording_in_another_format_is_named_as_skipped():
    Path("day/flight.seq").write_bytes(b"FFF\0" + bytes(100))
    result = predict("--json", "day")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 2)
    assert result.stderr == "Skipped day/flight.seq: not in a format that skyfuse reads\n"


@pytest.mark.parametrize("name", ["missing.wav", "empty.wav", "crash.wav", "hollow", "x" * 300])
def test_a_failure_is_named_and_the_others_go_on(name):
    Path("empty.wav").touch()
    Path("hollow").mkdir()
    write_sound(Path("crash.wav"))
    result = predict("--json", name, "a.wav", "--out", "out")
    failed, good = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert failed == {"inputs": [name], "error": mock.ANY}
    assert f"{name}: {failed['error']}" in result.stderr
    assert good["label"] == "drone"
    assert [row["recording"] for row in segments("out")] == ["a.wav"]


def test_a_subfolder_that_cannot_be_read_is_a_failure(monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "late":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    good, failed = records("day")
    assert good["inputs"] == ["day/b.wav"]
    assert failed == {"inputs": ["day/late"], "error": "cannot be read: Permission denied"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Missing argument"),
        ("a.wav --sensor sonar", "--sensor"),
        ("a.wav --min-confidence 2", "--min-confidence"),
        ("a.wav --min-confidence nan", "--min-confidence"),
        ("a.wav --threads 0", "--threads"),
        ("a.wav --annotate", "needs --out"),
        ("a.wav --out a.wav", "--out"),
        ("a.wav --out a.wav/out", "--out"),
        ("a.wav --model missing.onnx", "--model"),
        ("a.wav --model pyproject.toml", "damaged"),
    ],
)
def test_wrong_usage(arguments, message):
    Path("pyproject.toml").touch()
    result = predict(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_out_among_the_inputs_harms_none_and_can_be_run_again():
    write_video(Path("day/clip.mp4"))
    before = Path("day/b.wav").read_bytes()
    for _ in range(2):
        assert len(records("day", "--out", "day", "--annotate")) == 3
        assert sorted(path.name for path in Path("day").iterdir()) == [
            ".skyfuse-outputs",
            "b.wav",
            "b.wav.audacity.txt",
            "clip.mp4",
            "clip.mp4.annotated.mp4",
            "clip.mp4.mot.txt",
            "late",
            "late_b.wav.audacity.txt",
            "report.html",
            "segments.csv",
        ]
    assert Path("day/b.wav").read_bytes() == before
    assert segments("day")[0] == {
        "recording": "day/b.wav",
        "sensors": "audio",
        "start_s": "0.0",
        "end_s": "1.0",
        "label": "drone",
        "confidence": "0.8",
    }


def test_a_cluster_gives_the_same_results():
    write_video(Path("clip.mp4"))
    arguments = ["clip.mp4", "missing.wav", "day", "--out"]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = records(*arguments, "remote", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 4
    assert remote == records(*arguments, "local")
    assert outputs("remote") == outputs("local")
    assert len(outputs("local")) == 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_the_results_so_far(number):
    write_sound(Path("endless.wav"))
    arguments = ["predict", "--json", "a.wav", "endless.wav", "--out", "out"]
    with subprocess.Popen(
        [sys.executable, stand_in.__file__, *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        first = process.stdout.readline()
        process.send_signal(number)
        assert process.stdout.read() == ""
    assert (json.loads(first)["inputs"], process.returncode) == (["a.wav"], 130)
    assert [row["recording"] for row in segments("out")] == ["a.wav"]
    assert b"1 of 2 recordings were not judged" in outputs("out")["report.html"]
    assert not list(Path("out").glob("*/"))


def test_only_a_killed_runs_staging_folder_is_cleared():
    write_sound(Path("endless.wav"))
    command = [sys.executable, stand_in.__file__, "predict", "a.wav", "endless.wav", "--out", "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        records("a.wav", "--out", "out")
        while_it_ran = list(Path("out").glob("*/"))
        process.kill()
    Path("out/.skyfuse-mine").mkdir()
    records("a.wav", "--out", "out")
    assert len(while_it_ran) == 1
    assert list(Path("out").glob("*/")) == [Path("out/.skyfuse-mine")]


@pytest.mark.parametrize(
    ("room", "name"), [(0, "out"), (100, "out/clip.mp4.mot.txt"), (1000, "out/report.html")]
)
def test_a_full_disk_loses_no_printed_result_and_names_the_file(room, name):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    write_video(Path("clip.mp4"))
    arguments = ["predict", "--json", "clip.mp4", "day", "--out", "out", "--annotate"]
    command = [sys.executable, "-B", stand_in.__file__, *arguments]
    done = subprocess.run(command, preexec_fn=fill_disk, capture_output=True, text=True)
    assert [json.loads(line)["label"] for line in done.stdout.splitlines()] == ["drone"] * 3
    assert done.returncode == 1
    assert f"{name}: File too large" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(Path("out").glob("*/"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_named():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, stand_in.__file__, "predict", "a.wav"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == "Error: cannot write standard output: No space left on device\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's affinity")
def test_one_thread_means_one_core_and_a_sound_loads_no_heavy_library():
    script = """
import json, os, sys
from skyfuse.cli import main
early = "numpy" in sys.modules
import stand_in
sys.modules["skyfuse.engine.model"] = stand_in
try:
    main(["predict", "a.wav", "--threads", "1"])
finally:
    heavy = {"cv2", "jinja2", "scipy", "joblib", "distributed", "torch"} & set(sys.modules)
    import cv2
    print(json.dumps([early, list(heavy), len(os.sched_getaffinity(0)), cv2.getNumThreads()]))
"""
    environment = os.environ | {"PYTHONPATH": str(Path(stand_in.__file__).parent)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert json.loads(printed.splitlines()[-1]) == [False, [], 1, 1]
