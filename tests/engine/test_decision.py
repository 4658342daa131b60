"""The rule, on windows whose evidence is given. A letter is a second of one sensor."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyfuse.engine.answer import Answer
from skyfuse.engine.looks import Look, Opinion
from skyfuse.engine.model_file import Calibration, read_model
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.odds import Scale, log_evidence
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.updates import Change
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.scoring.untrained import untrained_fusion
from skyfuse.read import Block
from skyfuse.sensors.common.windows import windows

GRAPH, INFO = read_model(Path(__file__).parents[1] / "formats" / "model-1" / "model.onnx")
RUNTIME = Runtime(untrained_fusion(GRAPH), INFO)
CALIBRATION = Calibration(min_confidence={"audio": 0.7, "visible": 0.5})
LOG_ODDS = {  # Airplane, bird, drone and helicopter, each against background.
    ".": [-9, -9, -9, -9],
    "b": [-9, 6, -9, -9],
    "d": [-9, -9, 6, -9],
    "?": [-9, -9, 0.6, -9],
    "f": [-9, -9, 1.6, -9],
    "m": [-9, -9, -9, 12],
    "v": [-9, -9, 2, -9],
    "a": [7, 3, 4, 4],
    "s": [3, 2.8, -9, 2.9],
}
SCRIPTS = st.text(sorted(LOG_ODDS), min_size=1, max_size=30)


def looks(sensor, script, formed=None):
    """A window shows only what is there for all of it: the hardest case for being quick."""

    def form(window):
        (formed if formed is not None else []).append(window.span)
        evidence = np.min([LOG_ODDS[letter] for letter in window.signal()], axis=0)
        tokens = np.pad(np.float32([evidence]), [(0, 0), (WIDTH, 0)])
        (logits,), (of_rows,) = RUNTIME.fuse([[(sensor, tokens)]])
        return Opinion(tokens, logits, log_evidence(logits), of_rows, np.arange(1))

    found = windows([Block(0, np.array(list(script)))], rate=1)
    return [Look(sensor, each.span, lambda each=each: form(each)) for each in found]


def answer(**scripts):
    monitor = Monitor(RUNTIME, list(scripts), CALIBRATION, patience_s=math.inf)
    gathered = Answer(list(scripts), Scale(INFO.classes, 1))
    for source, (sensor, script) in enumerate(scripts.items()):
        gathered.add(monitor.notice(source, looks(sensor, script), len(script)))
        gathered.add(monitor.end(source))
    return gathered


def segments(**scripts):
    return [(each.start_s, each.end_s, each.label) for each in answer(**scripts).verdict().segments]


def changes(script):
    """Each change, with the time at which it was reported."""
    monitor = Monitor(RUNTIME, ["visible"], CALIBRATION)
    return [
        (update.time_s, update)
        for look in looks("visible", script)
        for update in monitor.notice(0, [look], look.span.end_s)
        if isinstance(update, Change)
    ]


@pytest.mark.parametrize(
    ("script", "label", "expected"),
    [
        ("." * 600 + "dddd" + "." * 600, "drone", [(600, 604, "drone")]),
        ("b" * 100 + "dddddd", "drone", [(0, 100, "bird"), (100, 106, "drone")]),
        ("....dd....", "background", []),
        ("dd........", "background", []),
        ("....????....", "background", []),
        (".....ddd....", "drone", [(6, 8, "drone")]),
        ("d", "drone", [(0, 1, "drone")]),
        ("ddddd", "drone", [(0, 5, "drone")]),
        ("bbbbddbbbb", "bird", [(0, 10, "bird")]),
        ("..dddd..dddd....", "drone", [(2, 12, "drone")]),
        ("dddd....dddd", "drone", [(0, 12, "drone")]),
        ("dddd......dddd", "drone", [(0, 4, "drone"), (10, 14, "drone")]),
    ],
)
def test_segments_need_evidence_that_persists(script, label, expected):
    assert segments(visible=script) == expected
    assert answer(visible=script).verdict().label == label


def test_a_last_window_does_not_confirm_itself():
    assert segments(visible="...dd") == []


@given(SCRIPTS, SCRIPTS)
def test_a_label_is_a_flying_class_exactly_when_there_is_a_segment(seen, heard):
    verdict = answer(visible=seen, audio=heard).verdict()
    assert verdict.label in ({each.label for each in verdict.segments} or {"background"})
    assert all(0 <= s.start_s < s.end_s <= max(len(seen), len(heard)) for s in verdict.segments)
    assert verdict.probabilities.sum() == pytest.approx(1)


@given(SCRIPTS)
def test_a_short_recording_is_never_background_while_likelier_to_hold_a_flyer(script):
    verdict = answer(visible=script).verdict()
    assert verdict.segments or verdict.probabilities[INFO.classes.index("background")] >= 0.5


def test_a_speck_that_might_be_anything_is_a_segment_of_low_confidence():
    (segment,) = answer(visible="ssssss").verdict().segments
    assert (segment.label, segment.confidence) == ("airplane", pytest.approx(0.36, abs=0.01))


def test_each_sensor_keeps_its_own_threshold():
    faint = "?" * 40
    assert segments(visible=faint) == [(0, 40, "drone")]
    assert segments(audio=faint) == segments(audio=faint, visible="." * 40) == []


@given(SCRIPTS, st.sampled_from(["." * 30, "....dd....", "..??..bb..", "."]))
def test_a_sensor_that_notices_nothing_changes_nothing(heard, quiet):
    alone, joined = answer(audio=heard).verdict(), answer(audio=heard, visible=quiet).verdict()
    assert (joined.label, joined.segments) == (alone.label, alone.segments)
    if alone.segments or set(quiet) == {"."}:
        assert joined.probabilities == pytest.approx(alone.probabilities, abs=1e-3)


def test_a_target_that_fades_to_below_the_threshold_stays_one_segment():
    assert segments(audio="dddd" + "?" * 20 + "dddd") == [(0, 28, "drone")]


@pytest.mark.parametrize(
    ("seen", "heard", "end_s"),
    [("dd", "dd", 2), ("d", "dddddd", 6), ("dddd", "fff", 4), ("??", "dd", 2)],
)
def test_a_target_that_two_sensors_notice_at_different_times_is_one_segment(seen, heard, end_s):
    assert segments(visible=seen, audio=heard) == [(0, end_s, "drone")]
    assert segments(audio=heard, visible=seen) == [(0, end_s, "drone")]


def test_a_sensor_that_stays_unsure_joins_no_two_passes():
    found = segments(audio="dddd......dddd" + "." * 30, visible="?" * 7 + "." * 37)
    assert found == [(0, 4, "drone"), (10, 14, "drone")]


def test_sensors_that_see_a_target_are_fused_to_name_it():
    fused = answer(visible="s" * 8, audio="d" * 8)
    assert fused.verdict().label == "drone"
    best = {sensor: INFO.classes[own.argmax()] for sensor, own in fused.alone().items()}
    assert best == {"audio": "drone", "visible": "airplane"}
    timeline = fused.timeline(8)
    assert timeline.edges_s.tolist() == [0, 2, 4, 6, 8]
    assert timeline.fused[:, 3].min() > 0.8 > 0.1 > timeline.alone["visible"][:, 3].max()


@pytest.mark.parametrize("before", [".", "b"])
@pytest.mark.parametrize("appears_s", [8, 9])
def test_a_clear_drone_is_announced_three_seconds_after_it_appears(before, appears_s):
    found = changes(before * appears_s + "d" * 10)
    assert next(at for at, each in found if each.segment.label == "drone") == appears_s + 3


def test_a_faint_target_is_announced_later_and_from_its_start():
    (at, start), *_ = changes("." * 8 + "f" * 20)
    assert at > 11
    assert (start.type, start.segment.start_s) == ("start", 8)


@given(SCRIPTS)
def test_every_segment_starts_once_and_nothing_follows_its_end(script):
    found = [each for _, each in changes(script + "." * 8)]
    assert [each.id for each in found] == sorted(each.id for each in found)
    for number in {each.id for each in found}:
        first, *between, last = (each.type for each in found if each.id == number)
        assert (first, last) == ("start", "end") and set(between) <= {"update"}


def test_bridging_windows_are_looked_at_only_where_a_target_appears():
    formed = []
    monitor = Monitor(RUNTIME, ["visible"], CALIBRATION)
    monitor.notice(0, looks("visible", "." * 20 + "d" * 20 + "." * 20, formed), 60)
    assert [span.start_s for span in formed if span.bridging] == [19, 21]


@pytest.mark.parametrize(("sound", "label"), [("m", "airplane"), ("v", "airplane"), ("d", "drone")])
def test_only_a_clear_drones_sound_renames_what_a_camera_sees_clearly(sound, label):
    assert answer(audio=sound * 8).verdict().label != "background"
    assert answer(visible="a" * 8, audio=sound * 8).verdict().label == label
    assert answer(visible="s" * 8, audio="m" * 8).verdict().label == "helicopter"
