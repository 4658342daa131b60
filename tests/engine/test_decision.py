"""The rule, on tokens whose probabilities are given. A letter is a second of one track."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyfuse.engine.answer import replay
from skyfuse.engine.model_file import DecisionSettings, ModelInfo
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import ADDRESS, MEASURES, Tokens
from skyfuse.engine.updates import Change
from skyfuse.read import Block
from skyfuse.sensors.common.windows import windows
from skyfuse.sensors.front_ends import FeatureSettings
from stand_in import CLASSES

LOG_ODDS = {  # Airplane, bird, drone and helicopter, each against background.
    ".": [-9, -9, -9, -9],
    "b": [-9, 6, -9, -9],
    "d": [-9, -9, 6, -9],
    "h": [-9, -9, -9, 6],
    "?": [-9, -9, 0.3, -9],
    "s": [3, 2.8, -9, 2.9],
}
SCRIPTS = st.text(sorted(LOG_ODDS), min_size=1, max_size=30)


class Believing(Runtime):
    """It takes each token at its word."""

    def __init__(self):
        rule = DecisionSettings(start=0.7)
        self.info = ModelInfo(
            classes=CLASSES, features=FeatureSettings(), trained_on=[], decision=rule
        )
        self.flying, self.background, self.lesson = 4, 1, {}

    def attend(self, tokens, past):
        return [tokens[:, ADDRESS : ADDRESS + 4], tokens]


def tokens(sensor, *scripts):
    """A window shows only what is there for all of it. In a blank, the track is not in view."""
    letters = np.array([list(each.ljust(max(map(len, scripts)))) for each in scripts]).T
    for window in windows([Block(0, letters)], rate=1):
        shown = {n: own for n, own in enumerate(window.signal().T) if " " not in own}
        log_odds = [np.min([LOG_ODDS[letter] for letter in own], axis=0) for own in shown.values()]
        boxes = np.reshape([[(50 * n, 0, 9, 9)] * 10 for n in shown], (-1, 10, 4)).astype(float)
        rows = (
            np.array(list(shown), int),
            np.reshape(log_odds, (-1, 4)),
            np.zeros((len(shown), MEASURES)),
        )
        yield Tokens(sensor, window.span, *rows, boxes=None if sensor == "audio" else boxes)


def answer(**scripts):
    own = ([each] if isinstance(each, str) else each for each in scripts.values())
    return replay(
        Believing(), [list(tokens(s, *each)) for s, each in zip(scripts, own, strict=True)]
    )


def segments(**scripts):
    return [(each.start_s, each.end_s, each.label) for each in answer(**scripts).verdict().segments]


def changes(*scripts):
    monitor = Monitor(Believing(), ["visible"])
    found = (monitor.notice(0, [each], each.span.end_s) for each in tokens("visible", *scripts))
    return [update for own in found for update in own if isinstance(update, Change)]


@pytest.mark.parametrize("sensor", ["visible", "audio"])
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("." * 600 + "dddd" + "." * 600, [(600, 604)]),
        ("d", [(0, 1)]),
        ("ddddd", [(0, 5)]),
        ("....????....", []),
        ("..????dd??....", [(2, 10)]),
        ("??..dd", [(4, 6)]),
        ("dd" + "?" * 20 + "dd", [(0, 24)]),
        ("dddd....dddd", [(0, 12)]),
        ("dddd......dddd", [(0, 4), (10, 14)]),
    ],
)
def test_a_target_starts_over_one_threshold_and_ends_under_another(sensor, script, expected):
    assert segments(**{sensor: script}) == [(*each, "drone") for each in expected]


@given(st.text(".?d", min_size=1, max_size=8).map(lambda text: "".join(2 * each for each in text)))
def test_a_file_gets_the_segments_that_it_would_within_a_stream(script):
    within = segments(audio="." * 40 + script + "." * 40)
    assert [(start - 40, end - 40, label) for start, end, label in within] == segments(audio=script)


@given(SCRIPTS, SCRIPTS, SCRIPTS)
def test_a_label_is_a_flying_class_exactly_when_there_is_a_segment(one, other, heard):
    found = answer(visible=[one, other], audio=heard)
    verdict, length = found.verdict(), max(map(len, (one, other, heard)))
    assert verdict.label in ({each.label for each in verdict.segments} or {"background"})
    assert all(0 <= each.start_s < each.end_s <= length for each in verdict.segments)
    assert verdict.probabilities.sum() == pytest.approx(1)
    listed = {track for each in verdict.segments for track in each.tracks}
    assert listed <= {each.track for each in found.tracks()}


@given(SCRIPTS, SCRIPTS)
def test_every_event_starts_once_and_nothing_follows_its_end(one, other):
    found = changes(one + "." * 40, other)
    for number in {each.id for each in found}:
        first, *between, last = (each.type for each in found if each.id == number)
        assert (first, last) == ("start", "end") and set(between) <= {"update"}


@given(SCRIPTS)
def test_nothing_hides_a_drone(other):
    for scripts in ({"visible": [other, "d" * 8]}, {"visible": other, "audio": "d" * 8}):
        assert answer(**scripts).verdict().label == "drone"


def test_targets_of_two_classes_are_segments_that_overlap():
    found = answer(visible="b" * 10, audio="..dddd....")
    assert segments(visible="b" * 10, audio="..dddd....") == [(0, 10, "bird"), (2, 6, "drone")]
    best = {sensor: CLASSES[own.argmax()] for sensor, own in found.alone().items()}
    assert best == {"audio": "drone", "visible": "bird"}
    assert [CLASSES[n][0] for n in found.timeline(10).fused.argmax(axis=1)] == list("bddbb")


def test_a_second_drone_has_its_own_event_and_a_flock_is_one():
    first, second = answer(visible=["d" * 30, " " * 10 + "d" * 10]).verdict().segments
    assert (first.start_s, first.end_s, first.count, first.tracks) == (0, 30, 1, (1,))
    assert (second.start_s, second.end_s, second.count, second.tracks) == (10, 20, 1, (2,))
    (flock,) = (
        answer(visible=[" " * late + "b" * 10 for late in (0, 0, 1, 3, 4)]).verdict().segments
    )
    assert (flock.count, flock.tracks) == (5, (1, 2, 3, 4, 5))


def test_a_drone_that_comes_after_a_swarm_has_thinned_out_is_a_new_event():
    found = answer(visible=["d" * 40, "dddd", "dddd", " " * 20 + "dddd"]).verdict().segments
    assert [(each.start_s, each.count) for each in found] == [(0, 3), (20, 1)]


def test_a_track_that_is_lost_and_found_under_another_number_continues_its_event():
    (only,) = answer(visible=["d" * 10, " " * 12 + "d" * 10]).verdict().segments
    assert (only.start_s, only.end_s, only.count, only.tracks) == (0, 22, 1, (1, 2))


def test_a_track_keeps_its_id_from_one_event_to_the_next():
    found = answer(visible="dddd" + "." * 20 + "dddd")
    assert [each.tracks for each in found.verdict().segments] == [(1,), (1,)]


@pytest.mark.parametrize(
    ("seen", "heard"), [("d", "dddddd"), ("dddddd", "....dd"), ("??dddd", "dd")]
)
def test_a_target_that_two_sensors_notice_at_different_times_is_one_event(seen, heard):
    assert segments(visible=seen, audio=heard) == [(0, 6, "drone")]
    assert segments(audio=heard, visible=seen) == [(0, 6, "drone")]


def test_a_better_look_corrects_a_tracks_name_but_a_microphone_hears_two_things():
    assert segments(visible="dd" + "b" * 8) == [(0, 10, "bird")]
    assert segments(audio="hhhhdddd") == [(0, 4, "helicopter"), (4, 8, "drone")]


def test_a_long_stay_is_not_renamed_afterwards():
    (_, _, first), (start_s, end_s, second) = segments(visible="d" * 100 + "b" * 40)
    assert (first, second, end_s) == ("drone", "bird", 140)
    assert 100 <= start_s <= 112


def test_a_speck_that_might_be_anything_is_a_segment_of_low_confidence():
    (segment,) = answer(visible="ssssss").verdict().segments
    assert (segment.label, segment.confidence) == ("airplane", pytest.approx(0.36, abs=0.01))


@pytest.mark.parametrize("appears_s", [8, 9])
def test_a_clear_drone_is_announced_with_its_first_window(appears_s):
    found = changes("b" * 20, " " * appears_s + "d" * 10)
    assert next(each.time_s for each in found if each.segment.label == "drone") == appears_s + 2
