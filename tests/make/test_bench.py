import json
import sys
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from skyfuse.read import open_recording
from stand_in import write_sound, write_video
from tools import bench


@pytest.mark.parametrize(
    ("bound", "at_least", "met"),
    [(3, False, True), (2, False, False), (3, True, True), (4, True, False)],
)
def test_ratios_are_taken_within_each_repeat(bound, at_least, met):
    repeats = [{"a": 2, "b": 1}, {"a": 30, "b": 10}, {"a": 16, "b": 2}]
    result = bench.summarise(bench.Row("", "a", "b", bound, at_least), repeats)
    assert (result["min"], result["ratio"], result["max"], result["met"]) == (2, 3, 8, met)


def test_a_failed_command_is_not_a_fast_one():
    with pytest.raises(click.ClickException, match="made up"):
        bench.measure([[sys.executable, "-c", "exit('made' + ' up')"]])


def test_the_inputs_differ_tenfold_and_every_row_is_written(tmp_path, monkeypatch):
    raw = tmp_path / "raw" / "svanstrom"
    write_sound(raw / "Audio" / "DRONE_001.wav")
    clip = write_video(tmp_path / "clip.mp4")
    (raw / "Video_V").mkdir()
    for number in range(10 * bench.FEW_CLIPS):
        (raw / "Video_V" / f"{number}.mp4").symlink_to(clip)
    (raw.parent / bench.STREET).parent.mkdir(parents=True)
    (raw.parent / bench.STREET).symlink_to(clip)
    run = bench.measure

    def measure(commands):
        """Makes the inputs for real, and lets a prediction last as long as its recordings."""
        if "-stream_loop" in commands[-1]:
            return run(commands)
        if "predict" not in commands[0]:
            return bench.Cost(len(commands), 1, 100)
        path = commands[0][-1]
        if path.is_dir():
            return bench.Cost(2 * len(list(path.iterdir())), 1, 100)
        verified = "off" not in commands[0]
        return bench.Cost(open_recording(path)[0].duration_s, 1 + 3 * verified, 100 + 50 * verified)

    ours = SimpleNamespace(default_seconds=lambda path: 0.5)
    monkeypatch.setitem(sys.modules, "skyfuse.pipeline.scoring.speed", ours)
    papers = SimpleNamespace(paper_seconds=lambda classes, pool: 4.0)
    monkeypatch.setitem(sys.modules, "skyfuse.pipeline.paper.evaluation", papers)
    for name, value in {
        "measure": measure,
        "HOUR_S": 20,
        "PIECE_S": 0.3,
        "limit_cores": int,
    }.items():
        monkeypatch.setattr(bench, name, value)
    out = tmp_path / "metrics" / "bench.json"
    arguments = ["--raw", raw.parent, "--out", out, "--repeats", "1"]
    result = CliRunner().invoke(bench.main, arguments, catch_exceptions=False)

    ratios = {key: json.loads(out.read_text())[key]["ratio"] for key in bench.ROWS}
    tenfold = [ratios[f"ten_times_{kind}_time"] for kind in ("clips", "video", "sound")]
    assert tenfold == pytest.approx([10, 10, 10], rel=0.02)
    assert (ratios["folder"], ratios["network"], ratios["cold_start"]) == (2, 8, 2)
    assert (ratios["verifier_cores"], ratios["verifier_memory"]) == (0.5, 0.2)
    [cold] = [line for line in result.stdout.splitlines() if "cold" in line]
    assert cold.endswith("MISSED")
