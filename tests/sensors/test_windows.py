import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyfuse.read import Block, in_turn
from skyfuse.sensors.common.windows import Windower, windows

RATE = 10


@given(st.lists(st.integers(0, 70), min_size=1, max_size=8).filter(lambda each: sum(each) >= 5))
def test_main_windows_tile_a_recording_however_it_arrives(lengths):
    signal = np.arange(sum(lengths))
    found = list(windows(in_turn(np.split(signal, np.cumsum(lengths)[:-1]), RATE), RATE))
    spans = [each.span for each in found if not each.span.bridging]
    assert [span.start_s for span in spans] == [0, *(span.end_s for span in spans[:-1])]
    assert 0 <= len(signal) / RATE - spans[-1].end_s < 0.5
    bridges = [each.span.first_s for each in found if each.span.bridging]
    assert bridges == list(range(1, len(signal) // RATE - 1, 2))
    for window in found:
        first = round(window.span.first_s * RATE)
        assert window.signal().tolist() == signal[first : first + 2 * RATE].tolist()


def test_all_that_follows_a_gap_is_answered_for():
    blocks = [Block(0, np.arange(30)), Block(122.5, np.arange(1225, 1270))]
    found = [each for each in windows(blocks, RATE) if not each.span.bridging]
    spans = [(0, 2), (2, 3), (122.5, 124), (124, 126), (126, 127)]
    assert [each.span[:2] for each in found] == spans
    assert [each.signal()[0] for each in found] == [0, 10, 1225, 1240, 1250]


def test_windows_follow_the_stamps_of_a_clock_that_drifts():
    windower, found = Windower(RATE, start_s=0.3), []
    for index in range(10_000):
        time_s = 0.3 + 1.01 * index / RATE
        assert windower.continues(time_s, np.zeros(1))
        found += windower.push(time_s, np.array([time_s]))
    assert [each.span.first_s for each in found] == [0.3, *range(1, 1009)]
    assert {len(each.signal()) for each in found} == {2 * RATE}
    assert found[-1].signal()[0] == pytest.approx(1008, abs=0.15)
