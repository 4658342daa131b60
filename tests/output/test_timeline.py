import pytest

from skyfuse.engine.results import Segment
from skyfuse.output.timeline import probability_paths, segment_paths, ticks
from stand_in import made_up


def test_five_seconds_of_an_hour_stay_visible():
    prediction = made_up(duration_s=3600, segments=[Segment(1802, 1807, "drone", 0.8)])
    assert segment_paths(prediction) == {"drone": "M0 100H500V0H504V100H1000V100Z"}
    drone = probability_paths(prediction, prediction.timeline.fused)["drone"]
    assert drone == "M0 100H0V95H500V20H504V95H1000V100Z"


def test_no_segment_covers_a_drones():
    segments = [Segment(0, 2, "drone", 0.8), Segment(0, 4, "bird", 0.9)]
    assert list(segment_paths(made_up(segments=segments))) == ["bird", "drone"]


@pytest.mark.parametrize(
    ("duration_s", "first_two"),
    [
        (1, [(0, "0:00"), (20, "0:00.2")]),
        (10, [(0, "0:00"), (20, "0:02")]),
        (3600, [(0, "0:00"), (16.67, "10:00")]),
        (86400, [(0, "0:00"), (12.5, "3:00:00")]),
    ],
)
def test_ticks_are_round_times(duration_s, first_two):
    assert ticks(duration_s)[:2] == first_two
