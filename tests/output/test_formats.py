from dataclasses import replace

import pytest

from skyfuse.engine.results import Segment
from skyfuse.output.formats import csv_rows, frame_boxes, write_audacity, write_mot
from stand_in import made_up, track

SEGMENTS = [Segment(0.0, 2.5, "drone", 0.9), Segment(2.0, 4.0, "bird", 0.625)]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("a=b.wav", "a=b.wav"),
        *((f"{start}1+1.wav", f"'{start}1+1.wav") for start in ("=", "+", "-", "@", " =")),
        ("\t=1.wav", r"\t=1.wav"),
    ],
)
def test_a_row_for_each_segment_and_no_formula(name, cell):
    assert csv_rows(made_up([name], ["visible", "audio"], segments=SEGMENTS)) == [
        (cell, "visible+audio", 0.0, 2.5, "drone", 0.9),
        (cell, "visible+audio", 2.0, 4.0, "bird", 0.625),
    ]


def test_audacity_labels(tmp_path):
    write_audacity(tmp_path / "labels", made_up(segments=SEGMENTS))
    expected = "0.000000\t2.500000\tdrone 0.90\n2.000000\t4.000000\tbird 0.62\n"
    assert (tmp_path / "labels").read_text() == expected


def test_mot_has_every_frame_of_one_video_counted_from_one(tmp_path):
    tracks = [track(start_s=0.1, end_s=0.3), track(video=1), track(start_s=0.0, end_s=0.1)]
    write_mot(tmp_path / "mot", frame_boxes(made_up(tracks=tracks), 0, fps=10))
    assert (tmp_path / "mot").read_text().splitlines() == [
        f"{frame},{number},{x}.00,71.00,10.00,8.00,0.8000,-1,-1,-1"
        for frame, number, x in [(1, 3, 41), (2, 1, 41), (2, 3, 61), (3, 1, 51), (4, 1, 61)]
    ]


def test_no_box_lies_in_a_gap_though_one_missed_key_frame_is_bridged():
    early, late = track(start_s=3.0, end_s=3.8), track(start_s=6.8, end_s=7.4)
    gapped = replace(early, boxes=early.boxes[:2] + early.boxes[3:] + late.boxes)
    frames = frame_boxes(made_up(duration_s=8.0, tracks=[gapped]), 0, fps=10)[:, 0]
    assert frames.tolist() == [*range(30, 39), *range(68, 75)]


def test_no_box_lies_past_the_last_frame():
    prediction = made_up(duration_s=1.0, tracks=[track(end_s=1.0)])
    assert frame_boxes(prediction, 0, fps=10)[:, 0].tolist() == list(range(10))
