"""A recorder's folder: which files are old, and what is judged first."""

import os
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from making import ffmpeg, tone, write_sound
from skyfuse.site.sources import ages
from skyfuse.site.sources.file_times import series_of
from skyfuse.site.sources.ledger import Version
from watching import Watch, patched

HOUR_S, DAY_S = 3600, 86400


def name_at(time_s, ending=".wav", camera="cam1"):
    return f"{camera}_{datetime.fromtimestamp(time_s, UTC):%Y%m%d_%H%M%S}{ending}"


class Recorder:
    """Writes files of 10 s on a clock that the test moves, and scans them as a watch does."""

    def __init__(self, folder, monkeypatch):
        self.now, self._folder, self._came = round(time.time()), folder, {}
        self.sound = write_sound(folder / "sound.wav", tone(seconds=10, rate=8000), rate=8000)
        monkeypatch.setattr(ages, "time", SimpleNamespace(time=lambda: self.now))
        real = Path.stat

        # No call sets the time of a file's last change of status.
        def stat(path, **options):
            status = real(path, **options)
            if path not in self._came:
                return status
            fields = {name: getattr(status, name) for name in dir(status) if name[:3] == "st_"}
            return SimpleNamespace(**fields | {"st_ctime": self._came[path]})

        monkeypatch.setattr(Path, "stat", stat)

    def write(self, slow_s=0, came_ago_s=0, name=None, **named):
        came = self.now - came_ago_s
        path = self._folder / (name or name_at(came - 10 - slow_s, **named))
        shutil.copy(self.sound, path)
        os.utime(path, (came, came))
        self._came[path] = came
        return path

    def start(self, judged_until=None):
        self._ages = ages.Ages(UTC, judged_until)
        self.scan()

    def scan(self):
        self._ages.follow({path: Version.of(path) for path in self._came}, self.now)

    def is_old(self, path):
        self.scan()
        return bool(self._ages.of(path).why_old)


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    return Recorder(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("slow_s", "old"),
    [
        (0, False),
        (14 * HOUR_S, False),
        (-12 * HOUR_S, False),
        (-400 * DAY_S, False),
        (30 * DAY_S, True),
    ],
)
def test_a_file_that_has_just_come(recorder, slow_s, old):
    recorder.start()
    assert recorder.is_old(recorder.write(slow_s)) is old


@pytest.mark.parametrize(
    ("came_ago_s", "stopped_ago_s", "old"),
    [
        (600, None, False),
        (5 * HOUR_S, None, True),
        (5 * HOUR_S, 6 * HOUR_S, False),
        (7 * HOUR_S, 6 * HOUR_S, True),
        (30 * DAY_S, 40 * DAY_S, True),
    ],
)
def test_a_file_that_came_while_no_watch_ran(recorder, came_ago_s, stopped_ago_s, old):
    path = recorder.write(came_ago_s=came_ago_s)
    recorder.start(stopped_ago_s and recorder.now - stopped_ago_s)
    assert recorder.is_old(path) is old


def test_old_metadata_does_not_silence_a_file_that_is_new_by_all_else(recorder, tmp_path):
    stamp = "-f lavfi -i sine=d=10 -metadata creation_time=2020-03-20T15:13:47Z"
    ffmpeg(stamp, sound := tmp_path / "sound.mp4")
    recorder.sound = sound
    found = [
        recorder.write(came_ago_s=60, name=n) for n in ("a.mp4", name_at(recorder.now - 70, ".mp4"))
    ]
    recorder.start()
    recorder.now += 5
    found += [recorder.write(name="b.mp4"), recorder.write(30 * DAY_S, ending=".mp4")]
    assert [*map(recorder.is_old, found)] == [True, False, False, True]


def test_a_clock_that_is_years_slow_shows_in_how_its_files_keep_step(recorder):
    slow_s = 2000 * DAY_S
    earlier = recorder.write(slow_s, came_ago_s=DAY_S)
    recorder.start()
    assert recorder.is_old(earlier)
    recorder.write(30 * DAY_S, came_ago_s=1, camera="cam2")
    assert not recorder.is_old(recorder.write(slow_s))
    recorder.now += 60
    assert not recorder.is_old(recorder.write(slow_s + 40))
    assert recorder.is_old(recorder.write(slow_s + 30 * DAY_S))


def test_or_in_a_file_that_grows_as_fast_as_it_plays(recorder):
    recorder.start()
    path = recorder.write(30 * DAY_S)
    recorder.scan()
    recorder.now += 10
    assert not recorder.is_old(recorder.write(name=path.name))


@pytest.mark.parametrize("copying_s", [0, 1, 4, 30])
def test_last_months_files_are_old_at_any_other_speed_of_copying(recorder, copying_s):
    recorder.start()
    start = recorder.now - 30 * DAY_S
    for number in range(4):
        assert recorder.is_old(recorder.write(name=name_at(start + 10 * number)))
        recorder.now += copying_s


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        (
            "2026-12-30/18/roof/11.40.mp4",
            "2026-12-31/19/roof/00.00.mp4",
            "2026-12-30/18/gate/1.mp4",
        ),
        ("2026-12-30/001/dav/18/1[M].dav", "2026-12-31/001/dav/19/2[R].dav", "1/002/dav/18/1.dav"),
        ("ch01_20261230181140.mp4", "ch01_20261231000000.mp4", "ch02_20261230181140.mp4"),
        ("roof-20261230181140.mp4", "roof-20261231000000.mp4", "gate-20261230181140.mp4"),
    ],
)
def test_cameras_that_share_a_folder_are_told_apart(one, same, other):
    assert series_of(Path(one)) == series_of(Path(same)) != series_of(Path(other))


TELLS_AGES = """
import sys
from skyfuse.site.sources.inbox import Inbox
open_take = Inbox.open
def telling(inbox, take, tracks):
    print("take", take.file.name, take.old, file=sys.stderr, flush=True)
    return open_take(inbox, take, tracks)
Inbox.open = telling
"""


def test_a_fresh_pass_does_not_wait_for_last_months_long_file(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "recorder").mkdir()
    old = [folder / name_at(time.time() - days * DAY_S, "Z.mp4") for days in (31, 30)]
    ffmpeg("-stream_loop 99 -i", clips / "mute.mp4", "-c copy", old[0])
    shutil.copy(clips / "drone.mp4", old[1])
    with Watch(folder, program=patched(TELLS_AGES)) as watch:
        watch.next("start", file=str(old[0]))
        now = time.time()
        fresh = [folder / name_at(now - ago_s, "Z.mp4") for ago_s in (12, 6)]
        for path in fresh:
            shutil.copy(clips / "drone.mp4", path)
        event = watch.next("end", file=str(fresh[0]))
        watch.next("start", file=str(old[0]))
    assert len(event["clips"]) == 2
    assert [line.split()[1:] for line in watch.log if line.startswith("take")] == [
        [path.name, str(path in old)] for path in (old[0], *fresh)
    ]
    (told,) = (line for line in watch.log if "send no alert" in line)
    assert "dated more than two days before they came" in told
    assert [line["label"] for line in watch.of("health")] == ["ok"]
