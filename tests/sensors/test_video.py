import numpy as np
import pytest

from scenery import sky
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.video.search import find_tracks
from skyfuse.sensors.video.settings import KEY_STEP

CAMERA = FeatureSettings().thermal


def crossing(index):
    return 40 + 3 * index, 60 + 0.5 * index


def hovering(index):
    return 200, 90


def error_px(boxes, path):
    centres = boxes[:, :2] + boxes[:, 2:] / 2 - 0.5
    return np.abs(centres - [path(KEY_STEP * key) for key in range(len(centres))]).max()


@pytest.mark.parametrize(
    ("path", "scene"),
    [
        (crossing, {}),
        (hovering, {"trees": True}),
        (crossing, {"trees": True, "pan": 4}),
        (crossing, {"grey": 10}),
        (hovering, {"radius": 45}),
    ],
)
def test_the_best_track_follows_the_target(path, scene):
    best = find_tracks(sky([path], **scene), CAMERA)[:1]
    radius = scene.get("radius", 2)
    assert error_px(best.boxes[0], path) < 1 + radius / 8
    assert best.size.max() == pytest.approx(2 * radius + 1, abs=2 + radius / 4)


def test_two_targets_get_a_track_each():
    tracks = find_tracks(sky([crossing, hovering]), CAMERA).boxes[:2]
    assert all(min(error_px(t, path) for t in tracks) < 1.5 for path in (crossing, hovering))


def test_the_cameras_own_motion_is_taken_out():
    followed = find_tracks(sky([hovering], trees=True, pan=2), CAMERA)
    assert followed.velocity[0].mean(axis=0) == pytest.approx([2, 0], abs=0.1)


def test_a_frozen_picture_has_no_tracks():
    assert len(find_tracks(sky([hovering], frames=1).repeat(30, axis=0), CAMERA)) == 0


def test_a_clip_shorter_than_a_window_is_tracked():
    box = find_tracks(sky([crossing], frames=12), CAMERA).boxes[0, 1]
    assert box[:2] + box[2:] / 2 == pytest.approx(crossing(KEY_STEP), abs=2)
