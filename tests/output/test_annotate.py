import numpy as np
import pytest

from skyfuse.engine.results import Segment
from skyfuse.output.annotate import write_annotated
from skyfuse.output.formats import frame_boxes
from skyfuse.read import open_recording
from stand_in import made_up, track, write_video

PREDICTION = made_up(duration_s=2, segments=[Segment(1.5, 2, "drone", 0.8)], tracks=[track()])


def annotate(target, source):
    video = open_recording(source)[0]
    boxes = frame_boxes(PREDICTION, 0, video.fps)
    write_annotated(video, PREDICTION, boxes, 1, lambda done_s, total_s: None, target)


def test_boxes_follow_the_track_and_segments_are_named(tmp_path):
    annotate(tmp_path / "out.mp4", write_video(tmp_path / "in.mp4"))
    video = open_recording(tmp_path / "out.mp4")[0]
    assert (video.width, video.height, video.fps) == (160, 120, 10)
    frames = np.array([frame.copy() for frame in video.colour_frames(10, 160, 120)], int)
    drawn = np.abs(frames - frames[13, -1, -1]).sum(axis=-1) > 90
    assert len(drawn) == 20
    for frame, x in [(0, 40), (5, 50), (10, 60)]:
        # The box is 10 wide, and its line runs 2 pixels outside it.
        assert np.flatnonzero(drawn[frame, 74])[[0, -1]] == pytest.approx([x - 2, x + 12], abs=1)
    assert not drawn[11:15].any()
    assert drawn[15:, 1, 1].all()
