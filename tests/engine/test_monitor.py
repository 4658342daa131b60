"""The shipped model on simulated streams, pushed as a live source would push them."""

import gc
import pickle

import numpy as np
import pytest

import skyfuse
from frozen_recordings import RATE, propellers
from scenery import sky
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.updates import Change, Sighting

MODEL = skyfuse.Model()
DRONE = propellers(np.random.RandomState(0))[:, None]


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 0.003, (round(seconds * RATE), 1))


def pushed(monitor, samples, rate=RATE, step=1600, start_s=0.0, source=0):
    """Each change, with the time at which it was reported."""
    return [
        (monitor.now_s, update)
        for at in range(0, len(samples), step)
        for update in monitor.push(source, start_s + at / rate, samples[at : at + step])
        if isinstance(update, Change)
    ]


def spans(changes):
    return [(c.segment.start_s, c.segment.end_s) for _, c in changes if c.type == "end"]


def about(*expected):
    """A window that is half filled by a sound may count or not."""
    return [pytest.approx(each, abs=1) for each in expected]


@pytest.mark.parametrize("appears_s", [4, 4.1, 4.6, 5, 5.1, 5.6])
def test_a_drone_is_heard_within_two_and_a_half_seconds(appears_s):
    samples = np.concatenate([hiss(appears_s), DRONE])
    (at, first), *_ = pushed(Monitor(MODEL.runtime, ["audio"]), samples)
    assert (first.type, first.segment.label) == ("start", "drone")
    assert 0 < at - appears_s <= 2.5


@pytest.mark.parametrize("first", [31, 39, 46, 54])
def test_a_target_is_seen_within_two_and_a_half_seconds(first):
    frames = sky([lambda i: (2 * i - 40, 80 + i / 4) if i >= first else (-9, -9)], frames=120)
    (at, _), *_ = pushed(Monitor(MODEL.runtime, ["thermal"]), frames, 15, 1)
    assert 0 < at - first / 15 <= 2.5


@pytest.mark.parametrize("step", [333, 8000, 10**6])
def test_a_stream_gives_the_segments_of_its_recording_however_it_arrives(step):
    samples = np.concatenate([hiss(4), DRONE, hiss(8), DRONE, hiss(7.3)])
    ended = [c for _, c in pushed(Monitor(MODEL.runtime, ["audio"]), samples, step=step)]
    streamed = [change.segment for change in ended if change.type == "end"]
    whole = MODEL.predict(samples, sensor="audio", rate=RATE).segments
    assert [(each.start_s, each.end_s) for each in streamed] == about((4, 10), (18, 24))
    for found, expected in zip(streamed, whole, strict=True):
        assert vars(found) == vars(expected) | {
            "confidence": pytest.approx(expected.confidence, abs=1e-4)
        }


def test_a_stalled_source_blocks_no_other_and_holds_no_segment_open():
    monitor = Monitor(MODEL.runtime, ["audio", "audio"])
    changes = pushed(monitor, DRONE, source=1)
    assert [change.type for _, change in changes[:1]] == ["start"]
    changes = pushed(monitor, np.concatenate([hiss(8), DRONE, hiss(8)]), start_s=6)
    assert spans(changes) == about((0, 6), (14, 20))
    (started_s,) = (at for at, change in changes if change.type == "start")
    assert 14 < started_s < 17


def test_a_source_that_lags_is_still_judged():
    monitor, samples = Monitor(MODEL.runtime, ["audio", "audio"]), np.concatenate([DRONE, hiss(8)])
    changes = pushed(monitor, hiss(3))
    for second in range(14):
        changes += pushed(monitor, hiss(1), start_s=3 + second)
        late = samples[second * RATE : (second + 1) * RATE]
        changes += pushed(monitor, late, start_s=second, source=1)
    assert spans(changes) == about((0, 6))
    assert changes[-1][1].sources == (1,)


def test_after_a_gap_or_with_other_channels_the_stream_starts_afresh():
    monitor, today_s = Monitor(MODEL.runtime, ["audio"]), 1_800_000_000
    changes = pushed(monitor, DRONE) + pushed(monitor, DRONE, start_s=today_s)
    changes += pushed(monitor, hiss(8).repeat(2, axis=1), start_s=today_s + 6)
    assert spans(changes) == [(0, 6), (today_s, today_s + 6)]
    with pytest.raises(ValueError, match="backwards"):
        monitor.push(0, 5.0, DRONE)


def held_bytes(monitor):
    """Of all that the monitor can reach, but for code and the model."""
    seen, waiting, total = {id(MODEL.runtime)}, [monitor], 0
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type | type(gc) | type(hiss)):
            seen.add(id(item))
            total += len(pickle.dumps(item)) if isinstance(item, np.ndarray) else item.__sizeof__()
            waiting += gc.get_referents(item)
    return total


def test_what_the_monitor_holds_does_not_grow_with_a_track_that_never_ends():
    def circling(index):
        return 60 + 30 * np.cos(index * np.pi / 30), 50 + 25 * np.sin(index * np.pi / 30)

    loop = sky([circling], frames=60)[:, :100, :120].copy()
    monitor, sizes, tracks = Monitor(MODEL.runtime, ["thermal"]), [], []
    for lap in range(80):
        updates = monitor.push(0, 4.0 * lap, loop)
        tracks += [update.track for update in updates if isinstance(update, Sighting)]
        sizes.append(held_bytes(monitor) if lap in (19, 79) else 0)
    assert tracks.count(tracks[0]) > 150
    assert sizes[79] - sizes[19] < 500
