"""Data sets of still pictures, laid out as their tools export them."""

import json

import numpy as np
import pytest
from PIL import Image

import skyfuse
from skyfuse.engine.model_file import SHIPPED
from skyfuse.labels.folders import find_labelled
from skyfuse.labels.names import cut_from
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import ROWS, WHOLE, Store
from skyfuse.read import open_as_one
from skyfuse.teach.fitter import Fitter
from skyfuse.teach.material import from_folder
from skyfuse.teach.teaching import teach
from skyfuse.vocabulary import SkyfuseError
from staging import run_stages
from stand_in import CLASSES

BOX = [40, 30, 40, 60]
YOLO = "0.3 0.4 0.2 0.4"


def write(root, files):
    """A picture of 200 x 150 has a dark kite in `BOX`, unless it is given as 0."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, int):
            rng, (y, x) = (
                np.random.default_rng([*f"{root.name}/{name}".encode()]),
                np.ogrid[:150, :200],
            )
            kite = (abs(x - 60) / 18 + abs(y - 60) / 28 < 1) * content
            shade = (
                rng.uniform(150, 220) + rng.normal(0, 1, kite.shape) - rng.uniform(90, 130) * kite
            )
            Image.fromarray((shade[..., None] * (0.7, 0.9, 1.1)).astype(np.uint8)).save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def coco(*names, size=(200, 150)):
    """The first has a drone."""
    images = [
        {"id": n, "file_name": f, "width": size[0], "height": size[1]} for n, f in enumerate(names)
    ]
    categories = [{"id": 0, "name": "objects"}, {"id": 1, "name": "UAV"}]
    return {
        "images": images,
        "categories": categories,
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": BOX}],
    }


def found(root):
    labelled, skipped = find_labelled(root, CLASSES, may_add=True)
    assert [each for each in skipped if each.concern] == []
    return {
        each.entry.recording: (
            each.entry.label,
            each.marks.timed(each.entry.label, open_as_one(each.path)).places.round().tolist(),
        )
        for each in labelled
    }


def test_ultralytics_and_its_boxes_outrank_the_names_of_its_folders(tmp_path):
    files = {"data.yaml": "names: [bird, drone]", "images/train/a.jpg": 1, "images/val/a.jpg": 1}
    files |= {"labels/train/a.txt": f"1 {YOLO}", "labels/val/a.txt": f"0 {YOLO}\n"}
    files |= {"images/val/b.png": 0, "labels/val/b.txt": ""}
    write(tmp_path / "drone-vs-bird", files)
    assert found(tmp_path) == {
        "drone-vs-bird/images/train/a.jpg": ("drone", [BOX]),
        "drone-vs-bird/images/val/a.jpg": ("bird", [BOX]),
        "drone-vs-bird/images/val/b.png": ("background", []),
    }


def test_without_a_list_of_classes_the_folder_names_the_only_one(tmp_path):
    write(tmp_path, {"drone/0001.jpg": 1, "drone/0001.txt": f"0 {YOLO}", "bird/x.webp": 1})
    assert found(tmp_path) == {"drone/0001.jpg": ("drone", [BOX]), "bird/x.webp": ("bird", [])}
    write(tmp_path, {"drone/0002.jpg": 1, "drone/0002.txt": f"1 {YOLO}"})
    with pytest.raises(SkyfuseError, match="several classes"):
        found(tmp_path)


@pytest.mark.parametrize("listing", ["{}/_annotations.coco.json", "annotations/instances_{}.json"])
def test_coco_whose_splits_reuse_their_names(tmp_path, listing):
    for split, names in (("train", "ab"), ("valid", "ba")):
        files = {f"{split}/{name}.jpg": 1 for name in names}
        write(tmp_path, files | {listing.format(split): coco(*(f"{name}.jpg" for name in names))})
    drone, nothing = ("drone", [BOX]), ("background", [])
    assert list(found(tmp_path).values()) == [drone, nothing, nothing, drone]


def test_boxes_that_were_drawn_on_a_picture_that_lay_on_its_side_are_refused(tmp_path):
    write(tmp_path, {"a.jpg": 1, "_annotations.coco.json": coco("a.jpg", size=(150, 200))})
    ((_, path, marks, _),), _ = find_labelled(tmp_path, CLASSES)
    with pytest.raises(ValueError, match="on its side"):
        marks.check_within(2, open_as_one(path))


def test_copies_of_a_picture_and_frames_of_a_video_stay_together():
    names = (
        "train/a_jpg.rf.01.jpg",
        "valid/a_jpg.rf.02.jpg",
        "v_mp4-1_jpg.rf.03.jpg",
        "v_mp4-9_jpg.rf.04.jpg",
    )
    assert list(map(cut_from, names)) == ["a", "a", "v_mp4", "v_mp4"]


def test_they_teach_a_new_class(tmp_path):
    files = {
        f"set/{n}.{end}": own for n in range(8) for end, own in (("png", 1), ("txt", f"0 {YOLO}"))
    }
    write(tmp_path, {"new.png": 1, "set/classes.txt": "kite"} | files)
    material = from_folder(tmp_path / "set", [*CLASSES, "kite"], print)
    teach(Fitter(SHIPPED), material, tmp_path / "m.onnx", 1, print)
    assert skyfuse.predict(tmp_path / "new.png", model=tmp_path / "m.onnx").label == "kite"


def test_the_pipeline_learns_the_tracks_that_lie_in_their_boxes(tmp_path):
    for scene in "abc":
        files = {"1.png": 1, "1.txt": f"0 {YOLO}", "2.png": 0, "2.txt": "", "classes.txt": "drone"}
        write(tmp_path / "data" / "own" / scene, files)
    values = {"classes": ["background", "drone"], "ingest.public": False}
    run_stages(tmp_path, "ingest", "extract@camera", values=values)
    manifest = read_manifest(tmp_path / "artifacts" / "manifest.csv")
    rows = Store(tmp_path / "artifacts" / "features" / "camera").table(ROWS)
    drones = rows[(rows["view"] == WHOLE) & (rows.label == "drone")].recording
    assert manifest.still.all() and set(drones) == set(manifest.index[manifest.label == "drone"])
    assert len(set(drones)) == 3
