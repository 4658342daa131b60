"""One flight, as each program writes it: frames 30 to 149 of 240, at 30 a second."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

from skyfuse.labels.folders import find_labelled
from skyfuse.labels.marks import label_at
from skyfuse.output.formats import write_audacity, write_mot
from skyfuse.vocabulary import SkyfuseError
from stand_in import CLASSES, Segment, made_up

VIDEO = SimpleNamespace(fps=30, width=320, height=256)
FLIGHT = {frame: (frame, 50, 20, 10) for frame in range(30, 150)}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def found(folder, files, may_add=False):
    labelled, skipped = find_labelled(put(folder, files), CLASSES, may_add)
    assert [each for each in skipped if each.concern] == []
    return {each.entry.recording: each for each in labelled}


def mot(rest="1,1,1"):
    return "".join(
        f"{f + 1},1,{x + 1},{y + 1},{w},{h},{rest}\r\n" for f, (x, y, w, h) in FLIGHT.items()
    )


def yolo(name, first, every=1):
    return {
        name.format(frame + first): (
            "0 {} {} {} {}\n".format(*np.divide((frame + 10, 55, 20, 10), (320, 256) * 2))
            * (frame in FLIGHT)
        )
        for frame in range(first, 240, every)
    }


def coco(name="frame_{:06}.PNG", first=0, scale=1, category="UAV"):
    size = {"width": 320 * scale, "height": 256 * scale}
    return json.dumps(
        {
            "info": {},
            "images": [{"id": f, "file_name": name.format(f + first), **size} for f in range(240)],
            "annotations": [
                {"image_id": f, "category_id": 7, "bbox": [v * scale for v in box], "iscrowd": 0}
                for f, box in FLIGHT.items()
            ],
            "categories": [{"id": 7, "name": category}, {"id": 8, "name": "never used"}],
        }
    )


ANTI_UAV = {
    "exist": [int(frame in FLIGHT) for frame in range(240)],
    "gt_rect": [FLIGHT.get(frame, []) for frame in range(240)],
}
BOXES = {
    "mot": {"drone/a.mp4": "", "drone/a.txt": mot()},
    "mot from cvat": {"s/a.mp4": "", "s/gt/gt.txt": mot(), "s/gt/labels.txt": "Drone\nbird"},
    "mot of one unnamed class": {"drone/a.mp4": "", "drone/gt/gt.txt": mot("1,4,0.8")},
    "mot15, with places in the world": {
        "drone/a.mp4": "",
        "drone/a.txt": mot("1,3.5,7,0").replace("3.5", "4.25", 9),
    },
    "mot in utf-16": {"drone/a.mp4": "", "drone/a_gt.txt": mot("-1,-1,-1,-1").encode("utf-16")},
    "mot from numpy, under a heading": {
        "drone/a.mp4": "",
        "drone/a.csv": "frame,id,x,y,w,h\n"
        + "".join(f"{f + 1:e},1,{f + 1:e},5.1e+01,2e1,1e1\n" for f in FLIGHT),
    },
    "yolo from cvat": {"a.mp4": "", "obj.names": "uav"} | yolo("obj_train_data/frame_{:06}.txt", 0),
    "yolo from ultralytics": {"a.mp4": "", "a_1.mp4": "", "data.yaml": "names: {0: drone}"}
    | {name.replace("a_", "a-"): text for name, text in yolo("labels/a_{}.txt", 1).items()},
    "yolo unnamed": {"drone/a.mp4": ""} | yolo("drone/a/{:04}.txt", 1),
    "coco": {"a.mp4": "", "annotations/instances_default.json": coco()},
    "coco of smaller pictures": {"a.mp4": "", "a.json": coco("{}.jpg", 1, 0.5)},
    "coco of two videos": {"a.mp4": "", "b.mp4": "", "all.json": coco("a/{}.jpg", 1)},
    "anti-uav": {"x/a.mp4": "", "x/a_label.json": "\ufeff" + json.dumps(ANTI_UAV)},
}


@pytest.mark.parametrize("kind", BOXES)
def test_every_format_gives_the_same_boxes(tmp_path, kind):
    (recording,), _ = find_labelled(put(tmp_path, BOXES[kind]), CLASSES)
    assert (recording.path.name, recording.entry.label) == ("a.mp4", "drone")
    times_s, labels, places = recording.marks.timed("drone", VIDEO)
    assert times_s * 30 == pytest.approx(list(FLIGHT))
    assert places == pytest.approx(np.array(list(FLIGHT.values())))
    assert set(labels) == {"drone"}
    timeline = recording.marks.timeline("drone", VIDEO)
    assert [label_at(timeline, t, "drone") for t in (3, 5.5, 7)] == ["drone", "?", "background"]


def test_sparse_frames_are_joined_and_those_that_no_one_saw_teach_nothing(tmp_path):
    files = {name: text for name, text in yolo("drone/a/frame_{:06}.txt", 0, 15).items() if text}
    marks = found(tmp_path, files | {"drone/a.mp4": ""})["drone/a.mp4"].marks
    times_s, _, places = marks.timed("drone", VIDEO)
    assert places[:, 0] == pytest.approx(times_s * 30)
    assert len(times_s) == 106
    assert [label_at(marks.timeline("drone", VIDEO), t, "drone") for t in (3, 7)] == ["drone", "?"]


RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tAnnotation\r\n"
SPANS = {
    "audacity": {"a.txt": "10.000000\t20.500000\tDrone\n\\\t100.0\t900.0\n40\t50\thelicopter\n"},
    "decimal commas": {"Label Track.txt": "10,0\t20,5\tdrone\r\n40,0\t50,0\tHelicopters\r\n"},
    "from a spreadsheet": {"a.csv": 'Night one\n\n"10,0";20,5;drone\n;;\n40;50;helicopter\n'},
    "raven": {
        "a.Table.1.selections.txt": RAVEN
        + "1\tWaveform 1\t1\t10\t20.5\t0\tdrone\r\n1\tSpectrogram 1\t1\t10\t20.5\t0\tdrone\r\n"
        + "2\tSpectrogram 1\t1\t40\t50\t0\thelicopter\r\n"
    },
    "raven over several files": {
        "night.txt": "Begin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tSpecies\n"
        "5\t6\tz.wav\t5\tbird\n70\t80.5\ta.wav\t10\tdrone\n100\t110\ta.wav\t40\thelicopter\n"
    },
    "raven by paths, converted since": {
        "z.selections.txt": "Begin Time (s)\tEnd Time (s)\tBegin Path\tFile Offset (s)\tType\n"
        "5\t6\tC:\\x\\z.aif\t5\tbird\n70\t80.5\tC:\\x\\a.aif\t10\tdrone\n"
        "100\t110\tC:\\x\\a.aif\t40\thelicopter\n"
    },
    "raven of a file that was renamed, with columns of its own": {
        "a.txt": "Begin Time (s)\tEnd Time (s)\tBegin File\tAnnotation\tWind\tTag 1\n"
        "10\t20.5\told.wav\t\tnone\tdrone\n40\t50\told.wav\t\tsome\thelicopter\n"
    },
    "audacity's own name for it": {"Labels 1.txt": "10\t20.5\tdrone\n40\t50\thelicopter\n"},
}


@pytest.mark.parametrize("kind", SPANS)
def test_every_format_gives_the_same_spans(tmp_path, kind):
    recording = found(tmp_path, SPANS[kind] | {"a.wav": ""})["a.wav"]
    assert recording.marks.spans == [(10, 20.5, "drone"), (40, 50, "helicopter")]
    timeline = recording.marks.timeline(recording.entry.label, None)
    answers = [label_at(timeline, time_s, "drone") for time_s in (1, 9.5, 11, 31, 41, 3600)]
    assert answers == ["background", "?", "drone", "background", "helicopter", "background"]


@pytest.mark.parametrize(
    ("rows", "spans", "skipped"),
    [
        ("70\t75\tb.wav\t10\n", [[], [(10, 15, "")]], 0),
        ("70\t75\tgone.wav\t10\n", [[], []], 1),
        ("7\t9\tx.wav\t7\n70\t75\ty.wav\t10\n", [[], []], 1),
    ],
)
def test_a_sequences_table_lends_no_span_to_its_namesake(tmp_path, rows, spans, skipped):
    table = "Begin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\n" + rows
    put(tmp_path / "drone", {"a.wav": "", "b.wav": "", "a.Table.1.selections.txt": table})
    own, others = find_labelled(tmp_path, CLASSES)
    assert [each.marks.spans for each in own] == spans
    assert sum(bool(each.concern) for each in others) == skipped


def test_spans_without_text_are_the_folders_class_and_no_radar_trace(tmp_path):
    text = "".join(f"{10 * n}.0\t{10 * n}.5\t\n" for n in range(12))
    trace = "".join(f"{n / 1000}\t{math.sin(n)}\t{math.cos(n)}\n" for n in range(1000))
    own = found(tmp_path, {"drone/a.wav": "", "drone/a.txt": text, "drone/a_radar.txt": trace})
    assert sorted(own) == ["drone/a.wav", "drone/a_radar.txt"]
    assert label_at(own["drone/a.wav"].marks.timeline("drone", None), 11, "") == "drone"


def test_our_own_exports_are_read_back_when_asked_for(tmp_path):
    boxes = [(frame, 0, *box, 0.9) for frame, box in FLIGHT.items()]
    write_mot(tmp_path / "site_a__1_.mp4.mot.txt", np.array(boxes))
    segments = [Segment(1.0, 5.0, "bird", 0.93)]
    write_audacity(tmp_path / "site_a__1_.mp4.audacity.txt", made_up(segments=segments))
    (recording,), _ = find_labelled(put(tmp_path, {"a (1).mp4": ""}), CLASSES, predictions=True)
    _, labels, places = recording.marks.timed(recording.entry.label, VIDEO)
    assert (recording.entry.label, set(labels)) == ("bird", {"bird"})
    assert places == pytest.approx(np.array(list(FLIGHT.values())))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.txt": "1\t2\tdrone\n3\t4\tdorne\n"},
            r"a.txt needs correcting:\s+line 2: unknown label",
        ),
        ({"a.txt": "n/a\t2\tdrone\n3\t4\tdrone\n"}, "line 1: 'n/a' is not a number"),
        ({"a.txt": "5\t2\tdrone\n"}, "line 1: it ends before it starts"),
        ({"a.txt": "1\t2\tbird\n"}, "filed as drone, but its label files mark bird"),
        ({"a.txt": mot() + "9,1,5\n"}, "line 121: it needs a frame"),
        ({"a.txt": mot() + "9,1,nan,1,1,1\n"}, "line 121: 'nan' is out of range"),
        ({"a.json": coco(category="kite")}, "annotation 1: unknown label 'kite'"),
        ({"a.json": coco()[:-60]}, "a.json needs correcting"),
        ({"a.json": coco(), "a.txt": mot()}, "has boxes twice"),
        ({"a/1.txt": "0 0.5 0.5 0.1 0.1\n1 0.2 0.5 0.1 0.1"}, "name them in a classes.txt"),
        ({"a.txt": mot("1,1,1") + mot("1,2,1")}, "name them in a labels.txt"),
        ({"a.txt": mot("1,3,1"), "labels.txt": "drone\nbird"}, "line 1: class 3 has no name"),
        ({"a/1.txt": "0" + " 0.1 0.2" * 4}, "line 1: it is an outline"),
        ({"a/1.txt": "0" + " 0.1 0.2" * 9}, "line 1: it is an outline"),
        ({"labels/a_mp4-3_jpg.rf.0a1b.txt": "0 0.5 0.5 0.1 0.1"}, "its frame is unknown"),
        ({"_annotations.coco.json": coco("a_mp4-{}_jpg.rf.0a.jpg")}, "its frame is unknown"),
    ],
)
def test_a_faulty_label_file_is_named_with_its_line(tmp_path, files, message):
    put(tmp_path / "drone", files | {"a.mp4": ""})
    with pytest.raises(SkyfuseError, match=message):
        find_labelled(tmp_path, CLASSES)


def test_a_false_alarms_own_export_does_not_teach_it_as_a_drone(tmp_path):
    put(tmp_path, {"background/a.wav": "", "background/a.wav.audacity.txt": "0\t4\tdrone 0.97\n"})
    with pytest.raises(SkyfuseError, match="filed as background, but its label files mark drone"):
        find_labelled(tmp_path, CLASSES)


def test_labels_of_no_recording_are_named(tmp_path):
    put(tmp_path, {"drone/a.mp4": "", "drone/b.mp4.mot.txt": mot()})
    (recording,), (skipped,) = find_labelled(tmp_path, CLASSES)
    assert (recording.marks.frames, skipped.reason) == (None, "labels for no recording beside it")


def test_a_coco_file_that_names_neither_of_two_videos_is_named(tmp_path):
    put(tmp_path, {"drone/a.mp4": "", "drone/b.mp4": "", "drone/annotations.json": coco()})
    assert [each.path.name for each in find_labelled(tmp_path, CLASSES)[1]] == ["annotations.json"]


@pytest.mark.parametrize(
    ("duration_s", "width", "message"), [(2, 320, "has labels at 5 s"), (8, 100, "outside its 100")]
)
def test_labels_of_a_longer_or_larger_video_are_refused(tmp_path, duration_s, width, message):
    marks = found(tmp_path, BOXES["mot"])["drone/a.mp4"].marks
    marks.check_within(8, VIDEO)
    with pytest.raises(ValueError, match=message):
        marks.check_within(duration_s, SimpleNamespace(fps=30, width=width, height=256))


def test_a_file_with_a_recordings_name_is_never_passed_over_in_silence(tmp_path):
    put(
        tmp_path,
        {"drone/a.mp4": "", "drone/a.txt": "from 0:10 to 0:20", "drone/notes.txt": "Windy"},
    )
    _, skipped = find_labelled(tmp_path, CLASSES)
    assert [each.path.name for each in skipped if each.concern] == ["a.txt"]


def test_a_top_folder_is_a_new_class_unless_it_is_a_place(tmp_path):
    names = "Kite/roof/a.mp4", "kites/b.mp4", "thermal/moth/a.mp4", "gate/birds/a.wav"
    names += "yard/myDrone2.wav", "False alarms/a.wav", "north/a.wav", "south/a.wav", "gull/a.wav"
    files = dict.fromkeys(names, "") | {"north/a.txt": "1\t2\tdrone", "gull/a.txt": "1\t2\tgull"}
    own = found(tmp_path, files | {"catalogue.csv": "recording,label\nsouth/a,Kite"}, may_add=True)
    labels = "kite kite moth bird drone background drone kite gull"
    assert [own[name].entry.label for name in names] == labels.split()


def test_a_new_class_with_a_known_one_in_a_name_is_ambiguous(tmp_path):
    put(tmp_path, {"moth/a.mp4": "", "moth/like_a_drone.mp4": ""})
    with pytest.raises(SkyfuseError, match="suggests drone and moth"):
        find_labelled(tmp_path, CLASSES, may_add=True)
