"""Events that overlap or last long, through `watch` and through `predict --store`."""

import json
import shutil
import subprocess
import sys
from datetime import datetime

import pytest

from making import ffmpeg
from watching import RECORDING, Watch, patched, played, skyfuse, stored

SHORT_CLIPS = [
    f"import_module('skyfuse.site.{module}').LONGEST_S = 5"
    for module in ("store.media", "events.clip_recorder")
]


def through(way, path, folder, *lines):
    """The stored events. A pipe is recorded as it comes, and a file is cut afterwards."""
    store = "--store", folder / "store"
    if way == "predict":
        command = [sys.executable, *patched(*lines), "predict", path, *store]
        subprocess.run(command, check=True)
    else:
        ffmpeg("-i", path, "-c copy -f mpegts", stream := folder / "stream")
        with Watch("-", *store, stdin=subprocess.PIPE, program=patched(RECORDING, *lines)) as watch:
            watch.process.stdin.write(stream.read_bytes())
            watch.process.stdin.close()
            assert watch.wait() == 0
    return stored(folder / "store")


@pytest.mark.parametrize("way", ["watch", "predict"])
def test_a_second_drone_has_its_own_event_track_snapshot_and_clip(clips, tmp_path, way):
    first, second = through(way, clips / "two.mp4", tmp_path)
    assert (first["label"], second["label"], first["count"], second["count"]) == (
        "drone",
        "drone",
        1,
        1,
    )
    spans = [each[name] for each in (first, second) for name in ("start_s", "end_s")]
    assert spans == pytest.approx([0, 18, 8, 14], abs=1.1)
    (one,), (other,) = first["tracks"], second["tracks"]
    assert one["id"] != other["id"] and other["boxes"][0][1] < 320 < one["boxes"][0][1]
    assert len({first["snapshot"], second["snapshot"], None}) == 3
    assert played(first["clip"])["h264"] > 17 and played(second["clip"])["h264"] > 10


@pytest.mark.parametrize("way", ["watch", "predict"])
def test_a_long_event_is_recorded_throughout(clips, tmp_path, way):
    (event,) = through(way, clips / "hover.mp4", tmp_path, *SHORT_CLIPS)
    zero, reached_s = datetime.fromisoformat(event["start"]).timestamp(), 0
    assert len(event["clips"]) == 3
    for clip in event["clips"]:
        start_s = datetime.fromisoformat(clip["start"]).timestamp() - zero
        assert start_s <= reached_s + 0.2
        reached_s = start_s + played(clip["path"])["h264"]
    assert reached_s > 11.5


def test_overlapping_events_are_stored_once_however_often_they_are_judged(clips, tmp_path):
    (tmp_path / "roof").mkdir()
    for name in ("a.mp4", "b.mp4"):
        shutil.copy2(clips / "two.mp4", tmp_path / "roof" / name)
    for _ in range(2):
        printed = skyfuse("predict", tmp_path / "roof", "--store", tmp_path / "store", "--json")
    assert len(stored(tmp_path / "store")) == 4
    result = json.loads(printed.stdout.splitlines()[0])
    assert [each["tracks"] for each in result["segments"]] == [[1], [2]]
    assert [each["id"] for each in result["tracks"]] == [1, 2]
