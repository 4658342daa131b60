"""`predict --store` on a camera that has masks, and a stored track's gap as a label."""

import json
import shutil

import numpy as np
import pytest

from skyfuse.labels.folders import find_labelled
from skyfuse.read import open_as_one
from skyfuse.site.store.database import Database, saving
from skyfuse.site.store.export import export_reviewed
from skyfuse.site.store.labelled import reviewed_clips
from skyfuse.site.store.sources import masking, noting
from skyfuse.site.store.store import open_store
from skyfuse.teach.material import from_folder
from stand_in import CLASSES
from watching import skyfuse

EVERYTHING, CORNER = [[(0, 0), (1, 0), (1, 1), (0, 1)]], [[(0, 0), (0.02, 0), (0, 0.02)]]


@pytest.fixture(scope="module")
def judged(clips, tmp_path_factory):
    """The same drone, from four cameras."""
    folder = tmp_path_factory.mktemp("cameras")
    for name in ("drawn", "fixed/2026-07-01", "corner", "unknown"):
        (folder / name).mkdir(parents=True)
        shutil.copy(clips / "drone.mp4", folder / name)
    open_store(folder / "store").database.write(
        noting("drawn", listed=True),
        masking("drawn", EVERYTHING),
        noting("roof", path=bytes(folder / "fixed"), fixed_masks=json.dumps(EVERYTHING)),
        noting("corner", listed=True),
        masking("corner", CORNER),
    )
    printed = skyfuse("predict", folder, "--store", folder / "store", "--json", check=True).stdout
    return folder, [json.loads(line) for line in printed.splitlines()]


def test_masks_hold_for_the_results_and_the_events(judged):
    folder, results = judged
    assert [(each["label"], len(each["tracks"])) for each in results] == [
        ("drone", 1),
        ("background", 0),
        ("background", 0),
        ("drone", 1),
    ]
    events = Database(folder / "store", create=False).events()
    assert sorted(event.sky for event in events) == ["corner", "unknown"]


@pytest.mark.parametrize("lost_s", [0.8, 2.0])
def test_a_gap_is_neither_exported_nor_taught(judged, tmp_path, lost_s):
    database = Database(shutil.copytree(judged[0] / "store", tmp_path / "store"), create=False)
    event = next(iter(database.events()))
    (track,) = event.tracks
    track["boxes"] = [box for box in track["boxes"] if not 1 < box[0] < 1 + lost_s - 0.01]
    database.write(saving(event), ("INSERT INTO reviews VALUES (?, 'drone', 0)", [event.id]))
    export_reviewed(database, tmp_path / "own", print)
    assert {item.group for item in from_folder(tmp_path / "own", CLASSES, print).items} == {
        event.id
    }
    for found in (reviewed_clips(database, print), find_labelled(tmp_path / "own", CLASSES)[0]):
        (video,) = (each for each in found if each.marks.frames)
        times_s = video.marks.timed("drone", open_as_one(video.path)).times_s
        gap = np.diff(times_s).argmax()
        assert times_s[gap : gap + 2] == pytest.approx([1, 1 + lost_s], abs=0.05)
