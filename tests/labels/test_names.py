from pathlib import PurePosixPath

import pytest

from skyfuse.labels.names import (
    camera_suggested,
    cut_from,
    labels_suggested,
    scenes_from_folders,
)

CLASSES = ["airplane", "background", "bird", "drone", "helicopter", "hot air balloon"]


@pytest.mark.parametrize(
    ("path", "labels"),
    [
        ("drone/clip.mp4", ["drone"]),
        ("site/Birds/01.wav", ["bird"]),
        ("IR_DRONE_001.mp4", ["drone"]),
        ("myDrone2.wav", ["drone"]),
        ("Hot-Air-Balloons/a.mp4", ["hot air balloon"]),
        ("mavik_0_still.pkl", ["drone"]),
        ("p3p_22.5.txt", ["drone"]),
        ("pole_0.pkl", ["background"]),
        ("drone/pole_camera_1.mp4", ["drone"]),
        ("background/no_drone.wav", ["background"]),
        ("thunderbird.wav", []),
        ("drone_chasing_bird.mp4", ["bird", "drone"]),
        ("bird/IR_DRONE_001.mp4", ["bird", "drone"]),
    ],
)
def test_labels_come_from_whole_words(path, labels):
    assert labels_suggested(PurePosixPath(path), CLASSES) == labels


@pytest.mark.parametrize(
    ("path", "camera"),
    [
        ("IR_DRONE_001.mp4", "thermal"),
        ("V_BIRD_001.mp4", "visible"),
        ("Thermal/drone/a.mp4", "thermal"),
        ("Video_V/drone/a.mp4", "visible"),
        ("drone/barely visible/a.mp4", None),
    ],
)
def test_the_camera_comes_from_a_prefix_or_a_folder(path, camera):
    assert camera_suggested(PurePosixPath(path)) == camera


@pytest.mark.parametrize(
    ("paths", "scenes"),
    [
        (["drone/Roof/a.wav", "roof/birds/b.wav", "drone/c.wav"], ["roof", "roof", ""]),
        (["thermal/drone/a.mp4", "drone videos/gate/b.mp4"], ["", "gate"]),
        (["export/roof/drone/a.wav", "export/gate/drone/b.wav"], ["roof", "gate"]),
        (["roof/card1/drone/a.wav", "gate/card1/drone/b.wav"], ["roof", "gate"]),
    ],
)
def test_a_folder_that_names_no_class_or_sensor_is_a_scene(paths, scenes):
    assert scenes_from_folders([PurePosixPath(path) for path in paths], CLASSES) == scenes


@pytest.mark.parametrize(
    ("name", "source"),
    [("a/pass3_Part02.mp4", "a/pass3"), ("a/IR_DRONE_001.mp4", ""), ("a/rampart2.wav", "")],
)
def test_a_piece_names_the_recording_it_was_cut_from(name, source):
    assert cut_from(name) == source
