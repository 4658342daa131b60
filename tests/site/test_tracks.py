"""Stored tracks keep their gaps, however they were thinned."""

import numpy as np
import pytest

from skyfuse.site.store.tracks import MOST_BOXES, runs, thinned


def seen(*stretches):
    """Five boxes a second, from each start to each end."""
    times_s = np.concatenate([np.arange(start, end + 0.1, 0.2) for start, end in stretches])
    return np.column_stack([times_s.round(2), np.ones((len(times_s), 4))])


def spans(boxes):
    return [(run[0][0], run[-1][0]) for run in runs(boxes)]


def window_by_window(boxes, thin):
    kept = boxes[:0]
    for start in range(0, len(boxes), 10):
        kept = thin(kept, boxes[start : start + 10])
    return kept


@pytest.mark.parametrize(
    "stretches",
    [
        [(0, 3.8), (6.8, 9)],
        [(0, 1), (1.6, 2)],
        [(0, 0)],
        [(0, 0), (3, 3)],
        [(0, 1), (3, 3), (5, 6)],
    ],
)
def test_a_track_is_split_at_each_gap(stretches):
    assert spans(seen(*stretches).tolist()) == stretches


def test_one_missed_key_frame_is_no_gap():
    assert spans(seen((0, 1), (1.4, 2))) == [(0, 2)]
    assert runs([]) == []


@pytest.mark.parametrize("length_s", [130, 700, 5000])
def test_thinning_keeps_every_gap_and_makes_none(length_s):
    stretches = [(0, 3.8), (6.8, 50), (50.6, 51), (53, 60), (61, length_s)]
    boxes = seen(*stretches)
    at_once = thinned(boxes)
    bit_by_bit = window_by_window(boxes, lambda kept, new: thinned(np.vstack([kept, new])))
    for kept in (at_once, bit_by_bit):
        assert MOST_BOXES / 3 < len(kept) <= MOST_BOXES
        assert spans(kept) == stretches


def test_a_target_that_keeps_coming_and_going_loses_whole_runs():
    stretches = [(start, start + 1) for start in range(0, 3000, 2)]
    kept = thinned(seen(*stretches))
    assert MOST_BOXES / 3 < len(kept) <= MOST_BOXES
    assert {stretches[0], stretches[-1]} < set(spans(kept)) < set(stretches)


def test_tracks_that_earlier_versions_thinned_have_only_their_true_gaps():
    boxes = seen((0, 40), (43, 300))
    by_predict = boxes[:: 1 + len(boxes) // 600]
    by_watch = window_by_window(
        boxes, lambda kept, new: np.vstack([kept[:: 1 + (len(kept) > 600)], new])
    )
    for kept in (by_predict, by_watch):
        (start, lost), (found, end) = spans(kept)
        assert (start, lost, found, end) == pytest.approx((0, 40, 43, 300), abs=1.6)
