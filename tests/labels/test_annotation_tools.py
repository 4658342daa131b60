"""The flight of test_label_files, as CVAT and Label Studio export it."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from skyfuse.labels.folders import find_labelled
from skyfuse.labels.marks import label_at
from skyfuse.vocabulary import SkyfuseError
from stand_in import CLASSES

VIDEO = SimpleNamespace(fps=30, width=320, height=256)
FLIGHT = range(30, 150)
SIZE = "<original_size><width>640</width><height>512</height></original_size>"


def find(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    labelled, skipped = find_labelled(folder, CLASSES)
    return {e.entry.recording: e for e in labelled}, [e.reason for e in skipped if e.concern]


def corners(frame):
    """Drawn on a copy of twice the size."""
    return f'xtl="{2 * frame}.00" ytl="100.00" xbr="{2 * frame + 40}.00" ybr="120.00" occluded="0"'


def task(source="a.mp4", start=0, stop=239, step=1, number=1):
    return (
        f"<task><id>{number}</id><name>Flights</name><mode>interpolation</mode><subset>default"
        f"</subset><start_frame>{start}</start_frame><stop_frame>{stop}</stop_frame><frame_filter>"
        f"{f'step={step}' * (step > 1)}</frame_filter><labels><label><name>UAV</name></label>"
        f"</labels>{SIZE}<source>{source}</source></task>"
    )


def track(frames=FLIGHT, outside=150, offset=0, more=""):
    boxes = "".join(
        f'<box frame="{frame + offset}" outside="{frame == outside:d}" {corners(frame)}>'
        '<attribute name="make">DJI</attribute></box>'
        for frame in (*frames, outside)
    )
    return f'<track id="0" label="UAV" source="manual" {more}>{boxes}</track>'


def images(name="frame_{:06}", first=0, more=""):
    return "".join(
        f'<image id="{frame}" name="{name.format(frame + first)}" width="640" height="512" {more}>'
        + f'<box label="UAV" {corners(frame)}></box>' * (frame in FLIGHT)
        + "</image>"
        for frame in range(240)
    )


def cvat(meta, body):
    head = '<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version>'
    return f"{head}<meta>{meta}</meta>{body}</annotations>"


PROJECT = f"<project><tasks>{task('b.mp4', stop=99)}{task(number=2)}</tasks></project>"
JOB = f"<job><id>9</id><start_frame>0</start_frame><stop_frame>239</stop_frame></job>{SIZE}"


def key(frame, enabled=True, fps=30, **more):
    place = {"x": frame / fps * 30 / 3.2, "y": 50 / 2.56, "width": 20 / 3.2, "height": 10 / 2.56}
    return {"frame": frame + 1, "enabled": enabled, "time": (frame + 1) / fps, **place, **more}


def region(*keys, fps=30):
    keys = keys or (key(30), key(149, enabled=False))
    return {"framesCount": 8 * fps, "duration": 8.0, "sequence": keys, "labels": ["UAV"]}


def annotation(*values, **more):
    return {"result": [{"value": value, "to_name": "media"} for value in values], **more}


def full(*annotations, address="/data/upload/3/0a1b2c3d-a.mp4", **more):
    return {"id": 1, "annotations": annotations, "data": {"media": address}, **more}


def span(start, end, label="Drone"):
    return {"start": start, "end": end, "channel": 0, "labels": [label]}


UNNAMED = {name: value for name, value in region().items() if name != "labels"}
BOXES = {
    "cvat for video": {"annotations.xml": cvat(task(), track())},
    "cvat, key frames alone": {"annotations.xml": cvat(task(), track([30, 90]))},
    "cvat, a job": {"a/annotations.xml": cvat(JOB, track())},
    "cvat, a renamed video": {"a.xml": cvat(task("DJI_0001.MP4"), track())},
    "cvat, a project": {"all.xml": cvat(PROJECT, track(offset=100, more='task_id="2"'))},
    "cvat for images": {"task_1/annotations.xml": cvat(task(), images())},
    "cvat for images, a project": {"p.xml": cvat(PROJECT, images(first=100, more='task_id="2"'))},
    "cvat, frames that ffmpeg cut": {"p.xml": cvat("", images("a_{:04}.jpg", 1))},
    "label studio": {"project-3-at-2026.json": [full(annotation(region()))]},
    "label studio, one task": {"17.json": full(annotation(region()))},
    "label studio, a label apart": {"p.json": [full(annotation(UNNAMED, region()))]},
    "label studio, json-min": {
        "p.json": [{"video": "s3://b/a.mp4?x=1", "box": [UNNAMED], "videoLabels": [region()]}]
    },
}


@pytest.mark.parametrize("kind", BOXES)
def test_every_export_gives_the_same_boxes(tmp_path, kind):
    own, _ = find(tmp_path, BOXES[kind] | {"a.mp4": "", "bird/b.mp4": "", "c.mp4": ""})
    assert {name: e.entry.label for name, e in own.items()} == {
        "a.mp4": "drone",
        "bird/b.mp4": "bird",
    }
    marks = own["a.mp4"].marks
    times_s, labels, places = marks.timed("drone", VIDEO)
    assert times_s * 30 == pytest.approx(list(FLIGHT))
    assert places == pytest.approx(np.array([(frame, 50, 20, 10) for frame in FLIGHT]))
    assert set(labels) == {"drone"}
    timeline = marks.timeline("drone", VIDEO)
    assert [label_at(timeline, t, "drone") for t in (3, 5.5, 7)] == ["drone", "?", "background"]


def test_cvat_frames_outside_the_task_teach_nothing_and_a_step_is_filled(tmp_path):
    xml = cvat(task(start=30, stop=210, step=5), track(range(30, 150, 5)))
    marks = find(tmp_path, {"a.mp4": "", "a.xml": xml})[0]["a.mp4"].marks
    assert marks.timed("drone", VIDEO).places[:, 0] == pytest.approx(range(30, 146))
    timeline = marks.timeline("drone", VIDEO)
    assert [label_at(timeline, t, "drone") for t in (3, 6.5, 7.5)] == ["drone", "background", "?"]


def test_cvat_polygons_and_rotated_boxes_get_the_box_around_them(tmp_path):
    shapes = '<polygon label="bird" points="10,20;50,25;30,40"/>'
    shapes += '<box label="bird" xtl="10" ytl="20" xbr="50" ybr="30" rotation="90.00"/>'
    xml = cvat(task(), f'<image name="frame_000000" width="320" height="256">{shapes}</image>')
    marks = find(tmp_path, {"a.mp4": "", "a.xml": xml})[0]["a.mp4"].marks
    expected = np.array([(10, 20, 40, 20), (25, 5, 10, 40)])
    assert marks.timed("bird", VIDEO).places == pytest.approx(expected)


def test_label_studio_counts_frames_at_its_own_rate_and_holds_the_last_box(tmp_path):
    keys = key(24, fps=24), key(48, False, fps=24), key(144, fps=24)
    files = {"a.mp4": "", "p.json": [full(annotation(region(*keys, fps=24)))]}
    times_s, _, places = find(tmp_path, files)[0]["a.mp4"].marks.timed("drone", VIDEO)
    assert places[:, 0] == pytest.approx(30 * times_s.clip(max=6))
    gap = np.diff(times_s).argmax()
    assert times_s[[0, gap, gap + 1, -1]] == pytest.approx([1, 2, 6, 8 - 1 / 24])


@pytest.mark.parametrize("form", ["full", "min"])
def test_one_label_studio_export_labels_sounds_in_any_folder(tmp_path, form):
    spans = {
        "/data/upload/3/0a1b2c3d-night_1.wav": [span(-0.004, 4.5), span(9, 12, "Birds")],
        "/data/local-files/?d=own/gate/a%20b.wav": [span(1, 2)],
        "/data/local-files/?d=own%5Croof%5Ca%20b.wav": [span(3, 4)],
        "https://example.org/gone.wav": [span(1, 2)],
    }
    tasks = [
        full(annotation(*own), address=address)
        if form == "full"
        else {"audio": address, "label": own, "annotator": "a@b.org", "annotation_id": 1}
        for address, own in spans.items()
    ]
    sounds = dict.fromkeys(["x/night (1).wav", "gate/a b.wav", "roof/a b.flac"], "")
    own, skipped = find(tmp_path, sounds | {"project-3.json": tasks})
    assert [own[name].marks.spans for name in sounds] == [
        [(0, 4.5, "drone"), (9, 12, "bird")],
        [(1, 2, "drone")],
        [(3, 4, "drone")],
    ]
    assert skipped == ["its labels for https://example.org/gone.wav: there is no such recording"]


def test_the_latest_annotation_counts_and_a_models_does_not(tmp_path):
    versions = [
        annotation(span(3, 4), updated_at="2026-02-01T00:00:00Z"),
        annotation(span(1, 2), updated_at="2026-01-01T00:00:00Z"),
        annotation(span(5, 6), updated_at="2026-03-01T00:00:00Z", was_cancelled=True),
    ]
    guessed = {"predictions": [annotation(span(7, 8))]}
    tasks = [full(*versions, address="a.wav", **guessed), full(address="b.wav", **guessed)]
    own, _ = find(tmp_path, {"drone/a.wav": "", "drone/b.wav": "", "p.json": tasks})
    assert [each.marks.spans for each in own.values()] == [[(3, 4, "drone")], []]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": cvat(task(), track())[:-30]}, "a.xml needs correcting: .*line 2"),
        ({"a.xml": cvat(task(), track().replace("UAV", "car"))}, "track 0: unknown label 'car'"),
        ({"a.xml": cvat(task(), track().replace("box", "points"))}, "shape of type points"),
        ({"a.xml": cvat(task(stop=10**8), track())}, "frame 100000000 is out of range"),
        ({"a.xml": cvat(PROJECT, track())}, "a track names no task"),
        ({"a.json": json.dumps([full(annotation(region()))])[:-9]}, "a.json needs correcting"),
        ({"a.json": [full(annotation(span(1, "soon")))]}, "region 1: end Input should be"),
        ({"a.json": [full(annotation(region(key(1, rotation=30))))]}, "its box is rotated"),
        ({"p.json": [full(annotation(region()))], "bird/a.mp4": ""}, "could be .*a.mp4 or"),
    ],
)
def test_a_faulty_export_is_named_with_its_fault(tmp_path, files, message):
    with pytest.raises(SkyfuseError, match=message):
        find(tmp_path, files | {"drone/a.mp4": ""})


def test_an_export_with_nothing_to_read_is_named(tmp_path):
    files = {"drone/a.mp4": "", "p.json": [full(annotation({"choices": ["drone"]}))]}
    assert find(tmp_path, files)[1] == ["it holds no boxes on video, and no spans of sound"]
