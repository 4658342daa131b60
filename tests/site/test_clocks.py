import os
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from making import tone, write_sound
from skyfuse.site.sources import inbox
from skyfuse.site.sources.file_times import start_of
from skyfuse.site.sources.liveness import Liveness
from skyfuse.site.sources.pacing import Pacer

OSLO = ZoneInfo("Europe/Oslo")
TRUE_S = np.arange(0, 3600, 0.1)
NETWORK_S = np.random.default_rng(0).exponential(0.05, len(TRUE_S))


def placed(stamps_s, arrivals_s):
    pacer = Pacer(0)
    return np.array(
        [each + pacer.shift(each, at) for each, at in zip(stamps_s, arrivals_s, strict=True)]
    )


@pytest.mark.parametrize("speed", [0.97, 0.999, 1.001, 1.03])
def test_a_clock_that_drifts_stays_aligned_without_a_gap(speed):
    times_s = placed(speed * TRUE_S, TRUE_S + NETWORK_S)
    assert np.abs(times_s - TRUE_S).max() < 0.7
    assert np.diff(times_s) == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("jump_s", [-3600, -5, 30, 3600])
def test_a_clock_that_jumps_changes_nothing(jump_s):
    times_s = placed(TRUE_S + jump_s * (TRUE_S > 100), TRUE_S + NETWORK_S)
    assert np.abs(times_s - TRUE_S).max() < 0.4


def test_a_source_that_pauses_its_clock_is_caught_up_with():
    arrivals_s = TRUE_S + 60 * (TRUE_S > 100)
    assert placed(TRUE_S, arrivals_s)[1200:] == pytest.approx(arrivals_s[1200:], abs=0.3)


def test_a_stream_that_is_faster_than_real_time_keeps_its_stamps():
    assert (placed(TRUE_S, TRUE_S / 20) == TRUE_S).all()


@pytest.mark.parametrize(
    ("later_s", "now_s", "silent"),
    [
        ([], 14.9, False),
        ([], 15.0, True),
        ([15.0, 15.01], 15.1, True),
        ([15.0, 25.0], 25.1, True),
        ([15.0, 15.5, 16.0], 16.1, False),
        ([14.0, 23.0, 32.0], 41.0, False),
    ],
)
def test_after_a_silence_only_packets_that_keep_coming_count(later_s, now_s, silent):
    liveness = Liveness(0)
    for time_s in (*range(6), *later_s):
        liveness.came(time_s)
        liveness.decoded()
    assert liveness.is_silent(now_s) is silent


def test_packets_that_give_no_picture_do_not_count():
    liveness = Liveness(0)
    for time_s in range(11):
        liveness.came(time_s)
    assert liveness.is_silent(10)


def test_the_wall_clock_dates_a_take_and_does_not_pace_it(monkeypatch):
    now = SimpleNamespace(wall=9000, time=lambda: now.wall, monotonic=lambda: 102)
    monkeypatch.setattr(inbox, "time", now)
    take = inbox.Take("roof", began=100)
    assert (take.utc(5), take.now_s) == (9003, 2)
    now.wall -= 3600
    assert (take.utc(5), take.now_s) == (9003 - 3600, 2)


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("20260701_120000.wav", "", "2026-07-01T10:00:00Z"),
        ("cam2-2026-07-01T12-00-00Z.wav", "", "2026-07-01T12:00:00Z"),
        ("2026-07-01-birdnet-12:00:00.wav", "", "2026-07-01T10:00:00Z"),
        ("ch01_20260701120000-20260701120100.wav", "", "2026-07-01T10:00:00Z"),
        ("2026-07-01 12.00.00+0100.wav", "", "2026-07-01T11:00:00Z"),
        ("2026/07/01/12-00-00.wav", "", "2026-07-01T10:00:00Z"),
        ("2026-07-01/12/cam_2/11.40.mp4", "-c:a aac", "2026-07-01T12:11:40Z"),
        ("2026-07/01/12/roof/11.40.mp4", "-c:a aac", "2026-07-01T10:11:40Z"),
        ("20260701/12/11.mp4", "-c:a aac", "2026-07-01T10:11:00Z"),
        (
            "2026-07-01/001/dav/12/12.11.40-12.12.10[M][0@0][0].dav",
            "-f wav",
            "2026-07-01T10:11:40Z",
        ),
        ("2020-01-01/2026-07-01/cam 1/12.11.40.wav", "", "2026-07-01T10:11:40Z"),
        ("2026-07-01-birdnet-RTSP_1-12:11:40.wav", "", "2026-07-01T10:11:40Z"),
        ("2026-07-01_12:11:40-12:12:10.wav", "", "2026-07-01T10:11:40Z"),
        ("2026-07-01 12:00:00-03:00.wav", "", "2026-07-01T15:00:00Z"),
        ("2026-07-01/cam1/take 12.wav", "", "2026-10-25T01:30:58Z"),
        ("rec_1782907200.wav", "", "2026-07-01T12:00:00Z"),
        ("20261025_023000.wav", "", "2026-10-25T01:30:00Z"),
        ("take_20269999_999999.wav", "", "2026-10-25T01:30:58Z"),
        (
            "20200101_000000.m4a",
            "-metadata creation_time=2026-07-01T12:00:00Z",
            "2026-07-01T12:00Z",
        ),
        (
            "20260701_120000.m4a",
            "-metadata creation_time=2000-01-01T00:00:09Z",
            "2026-07-01T10:00Z",
        ),
        (
            "a.wav",
            "-write_bext 1 -metadata origination_date=2026-07-01 "
            "-metadata origination_time=12:00:00",
            "2026-07-01T10:00:00Z",
        ),
    ],
)
def test_a_files_start(tmp_path, name, options, start):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    write_sound(path, tone(), options)
    # In the second of the two hours from 02:00 in Oslo, as summer time ends.
    written = datetime.fromisoformat("2026-10-25T01:31:00Z").timestamp()
    os.utime(path, (written, written))
    assert start_of(path, 2, OSLO) == datetime.fromisoformat(start).timestamp()


def test_an_audiomoths_comment_gives_its_zone(tmp_path):
    comment = "Recorded at 12:00:00 01/07/2026 (UTC-3:30) by AudioMoth"
    path = write_sound(tmp_path / "a.wav", tone(), f"-metadata comment={comment.replace(' ', '_')}")
    path.write_bytes(
        path.read_bytes().replace(comment.replace(" ", "_").encode(), comment.encode())
    )
    assert start_of(path, 2, OSLO) == datetime.fromisoformat("2026-07-01T15:30Z").timestamp()
