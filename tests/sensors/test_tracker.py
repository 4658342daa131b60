"""A track keeps its number for as long as its object is in view."""

import numpy as np
import pytest

from scenery import sky
from skyfuse.read import Block
from skyfuse.sensors.common.windows import windows
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.video.tracker import Tracker

GONE = -99, -99


def follow(paths, seconds=8, **scene):
    """For each path, the rows that lie on it, window by window."""
    camera, found = FeatureSettings().front_end("thermal"), [[] for _ in paths]
    for window in windows([Block(0, sky(paths, frames=15 * seconds, **scene))], camera.rate):
        tracks, frames = camera.measure(window), round(15 * window.span.first_s) + 3 * np.arange(10)
        centres = tracks.boxes[..., :2] + tracks.boxes[..., 2:] / 2
        for own, path in zip(found, paths, strict=True):
            on_it = (np.abs(centres - [path(n) for n in frames]).max(axis=2) < 4).sum(axis=1) > 4
            own += [(window.span, tracks[[row]]) for row in np.flatnonzero(on_it)]
    return found


def numbers(rows):
    return {int(row.track[0]) for _, row in rows}


def test_two_targets_that_cross_keep_their_numbers():
    one, other = follow([lambda i: (40 + 2 * i, 60 + i / 2), lambda i: (280 - 2 * i, 60 + i / 2)])
    assert len(one) >= 4 and len(other) >= 4
    assert len(numbers(one)) == len(numbers(other)) == 1 and numbers(one) != numbers(other)


def test_a_track_coasts_through_a_gap_and_has_no_box_there():
    (rows,) = follow([lambda i: GONE if 30 <= i < 60 else (40 + 2 * i, 80)])
    assert len(numbers(rows)) == 1
    assert [span.start_s for span, _ in rows] == [0, 4, 6]


def test_a_new_track_is_described_every_second_and_then_every_other():
    (rows,) = follow([lambda i: GONE if i < 45 else (2 * i, 80)], seconds=10)
    assert [span.end_s for span, _ in rows] == [4, 5, 6, 8, 10]
    assert rows[-1][1].age_s[0] == pytest.approx(7, abs=0.3)


@pytest.mark.parametrize("pan", [0, 1])
def test_only_what_has_moved_has_travelled(pan):
    def arriving(index):
        return 40 + 2 * min(index, 30), 60

    mark, drone = follow([lambda i: (200, 90), arriving], trees=True, pan=pan)
    assert mark[-1][1].travel[0] < 0.2 and drone[-1][1].travel[0] > 3


def boxes(*objects):
    """From each one's centre and size."""
    return np.array(
        [[(x - side / 2, 50 - side / 2, side, side)] * 10 for x, side in objects], float
    )


def test_a_part_and_its_whole_are_one_object_and_two_birds_in_one_outline_are_not():
    def found(*objects):
        return [each.number for each in Tracker().add(0, boxes(*objects), np.zeros(10))]

    assert found((100, 8), (104, 24), (200, 8)) == [0, 0, 1]
    assert found((100, 40), (88, 8), (112, 8)) == [0, 0, 1]


@pytest.mark.parametrize(
    ("later_s", "x", "same"), [(30, 100, True), (30, 120, False), (90, 100, False)]
)
def test_a_mark_that_fades_for_a_while_comes_back_with_its_age(later_s, x, same):
    tracker = Tracker()
    (first,) = tracker.add(0, boxes((100, 10)), np.zeros(10))
    (then,) = tracker.add(later_s, boxes((x, 10)), np.zeros(10))
    assert (then is first) == same


def test_two_whose_tracklets_bounce_off_each_other_leave_under_their_own_numbers():
    tracker, found = Tracker(), []
    for first_s in range(5):
        apart = 10 * np.abs(first_s + 0.2 * np.arange(10) - 3)
        left_and_right = boxes((100, 8), (100, 8))
        left_and_right[..., 0] += [-apart, apart]
        found.append([each.number for each in tracker.add(first_s, left_and_right, np.zeros(10))])
    assert found[0] == [0, 1] and found[-1] == [1, 0]
