import cv2
import numpy as np
import pytest

from scenery import sky
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.video.parts import wholes
from skyfuse.sensors.video.settings import KEY_STEP, KEYS

CAMERA = FeatureSettings().front_end("thermal")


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
    best = CAMERA.describe(sky([path], **scene))[:1]
    radius = scene.get("radius", 2)
    assert error_px(best.boxes[0], path) < 1 + radius / 8
    assert best.size.max() == pytest.approx(2 * radius + 1, abs=2 + radius / 4)


def test_two_targets_get_a_track_each():
    tracks = CAMERA.describe(sky([crossing, hovering])).boxes[:2]
    assert all(min(error_px(t, path) for t in tracks) < 1.5 for path in (crossing, hovering))


def test_each_of_fifty_in_a_flock_gets_a_track():
    def member(x, y):
        return lambda index: (x + 0.8 * index, y + 0.3 * index)

    paths = [member(15 + 28 * (n % 10), 25 + 44 * (n // 10) + 5 * (n % 3)) for n in range(50)]
    tracks = CAMERA.describe(sky(paths)).boxes
    followed = [sum(error_px(track, path) < 2 for track in tracks) for path in paths]
    assert followed == [1] * 50


def test_a_speck_in_a_4k_picture_is_found_at_its_own_size():
    still = np.random.default_rng(0).integers(99, 102, (2160, 3840), np.uint8)
    frames = [still.copy() for _ in range(10)]
    for key, frame in enumerate(frames):
        cv2.circle(frame, (3000 + 9 * key, 700), 2, 30, -1)
    best = CAMERA.describe([frame for frame in frames for _ in range(KEY_STEP)])[:1]
    assert error_px(best.boxes[0], lambda index: (3000 + 3 * index, 700)) < 2
    assert best.size.max() == pytest.approx(5, abs=3)


def test_an_object_that_fills_the_picture_has_a_whole_track():
    tracks = CAMERA.describe(sky([lambda index: (150 + index / 2, 128)], radius=115))
    assert tracks.size.max() == pytest.approx(231, abs=10)


def test_at_one_frame_a_second_the_true_speed_is_measured():
    best = CAMERA.describe(sky([crossing])[::15].repeat(15, axis=0))[:1]
    assert best.velocity[0].mean(axis=0) == pytest.approx([3, 0.5], abs=0.1)
    assert best.pace[0] == pytest.approx(1 / 15)


@pytest.mark.parametrize(
    ("log_odds", "stay"), [((3, 4, 2), [True, False, True]), ((-4, 4, 2), [False, True, True])]
)
def test_a_wing_tip_yields_to_its_airplane_and_a_cloud_to_the_drone_before_it(log_odds, stay):
    boxes = np.array([(0, 0, 100, 60), (80, 20, 10, 10), (200, 20, 10, 10)], float)
    assert (
        wholes(boxes[:, None].repeat(KEYS, axis=1), np.array(log_odds), np.arange(3)).tolist()
        == stay
    )


def test_heavy_noise_makes_no_crowd_of_tracks():
    noise = np.random.default_rng(1).normal(0, 14, (30, 256, 320))
    tracks = CAMERA.describe((sky([crossing], 3) + noise).clip(0, 255).astype(np.uint8))
    assert len(tracks) < 10
    assert error_px(tracks.boxes[0], crossing) < 2


def test_the_cameras_own_motion_is_taken_out():
    followed = CAMERA.describe(sky([hovering], trees=True, pan=2))
    assert followed.velocity[0].mean(axis=0) == pytest.approx([2, 0], abs=0.1)


def test_a_frozen_picture_has_no_tracks():
    assert len(CAMERA.describe(sky([hovering], frames=1).repeat(30, axis=0))) == 0


def test_a_clip_shorter_than_a_window_is_tracked():
    box = CAMERA.describe(sky([crossing], frames=12)).boxes[0, 1]
    assert box[:2] + box[2:] / 2 == pytest.approx(crossing(KEY_STEP), abs=2)
