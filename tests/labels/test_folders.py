"""What lies in a user's folders without being meant as a label, a class or a scene."""

import shutil

import numpy as np
import pytest

from skyfuse.labels.folders import find_labelled
from skyfuse.labels.marks import Marks
from skyfuse.output.folder import OutputFolder
from skyfuse.output.formats import write_audacity, write_mot
from stand_in import CLASSES, Segment, made_up


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture(params=["written there", "copied there"])
def predicted(request, tmp_path):
    """A drone's recording, beside a prediction that calls it a bird."""
    own, staged = tmp_path / "own" / "drone", tmp_path / "staged"
    put(own, "a.mp4")
    out = OutputFolder(own if request.param == "written there" else tmp_path / "out", [])
    segments = [Segment(2, 6, "bird", 0.93), Segment(10, 12.345, "bird", 0.8)]
    for ending, write in {
        ".mot.txt": lambda: write_mot(
            staged, np.array([(n, 0, 5, 5, 9, 9, 0.9) for n in range(99)])
        ),
        ".audacity.txt": lambda: write_audacity(staged, made_up(segments=segments)),
        ".annotated.mp4": staged.touch,
    }.items():
        write()
        if (path := out.publish(staged, "a.mp4", ending)).parent != own:
            shutil.copy(path, own)
    return own


def test_our_predictions_are_no_labels(predicted):
    (recording,), skipped = find_labelled(predicted.parent, CLASSES)
    assert (recording.entry.label, recording.marks) == ("drone", Marks())
    told = {each.path.name for each in skipped if each.reason.startswith("a prediction")}
    assert told == {"a.mp4.mot.txt", "a.mp4.audacity.txt"}


@pytest.mark.parametrize(
    ("old", "new", "first"),
    [("bird 0.93", "drone", (2, 6)), ("2.000000", "2.731429", (2.731429, 6))],
)
def test_a_corrected_prediction_is_a_label(predicted, old, new, first):
    path = predicted / "a.mp4.audacity.txt"
    path.write_text(path.read_text().replace(old, new))
    (recording,), _ = find_labelled(predicted, CLASSES)
    assert (recording.marks.spans[0][:2], recording.marks.frames) == (first, None)


def test_so_is_one_that_was_renamed(predicted):
    (predicted / "a.mp4.mot.txt").rename(predicted / "a.mp4.mot.labels.txt")
    (recording,), _ = find_labelled(predicted.parent, CLASSES)
    assert len(recording.marks.frames.boxes) == 99


@pytest.mark.parametrize(
    "stray", ["New folder", "New folder (2)", "Neuer Ordner", "to sort", "2026-12-30", "dornes"]
)
def test_a_stray_folder_is_no_class(tmp_path, stray):
    put(tmp_path, "drone/a.mp4", "Kites/a.mp4", f"{stray}/a.mp4")
    own, (skipped,) = find_labelled(tmp_path, CLASSES, may_add=True)
    assert sorted(each.entry.label for each in own) == ["drone", "kites"]
    assert (skipped.path.parent.name, skipped.concern) == (stray, "format")
    assert "--new-class" in skipped.reason


@pytest.mark.parametrize(
    ("name", "text"),
    [("catalogue.csv", "recording,label\na,Windmill"), ("windmill/a.txt", "0\t4\twindmill")],
)
def test_a_folder_is_a_class_if_a_label_has_its_name_too(tmp_path, name, text):
    put(tmp_path, "windmill/a.wav", "windmill/b.wav")
    (tmp_path / name).write_text(text)
    own, _ = find_labelled(tmp_path, CLASSES, may_add=True)
    assert [each.entry.label for each in own] == ["windmill"] * 2


def test_one_cameras_exported_reviews_are_one_scene(tmp_path):
    scenes = {
        "drone/2026-12-30-atnorth/visible/a.mp4": "atnorth",
        "bird/2026-12-31-atnorth/thermal/b.mp4": "atnorth",
        "january/drone/2027-01-05-atnorth/audio/c.wav": "atnorth",
        "january/drone/2027-01-05-atnorth2/visible/d.mp4": "atnorth2",
        "drone/2026-12-30-atcam20261230/visible/e.mp4": "atcam",
        "drone/2026-12-31-atcam20261231/visible/f.mp4": "atcam",
        "drone/2026-12-30-attic/g.mp4": "2026-12-30-attic",
    }
    put(tmp_path, *scenes)
    own, _ = find_labelled(tmp_path, CLASSES)
    assert {each.entry.recording: each.entry.scene for each in own} == scenes
