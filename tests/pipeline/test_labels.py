import numpy as np
import pandas as pd
import pytest

from making import write_video
from scenery import sky
from skyfuse.labels.following import follow
from skyfuse.pipeline.corpus.labels import COLUMNS, label_windows, read_labels, write_labels
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.extraction import cache
from skyfuse.pipeline.extraction.empty import Region, empty_region
from skyfuse.pipeline.extraction.truth import UNBOXED, track_truth
from skyfuse.pipeline.extraction.views import extract_views
from skyfuse.sensors.front_ends import FeatureSettings

BOXES = np.array([(100 + frame, 50, 20, 20) for frame in range(120)])


def labels(*rows):
    return pd.DataFrame([(*row, *[np.nan] * (8 - len(row))) for row in rows], columns=list(COLUMNS))


@pytest.mark.parametrize(("y", "label"), [(58, "drone"), (70, "?"), (150, "background")])
def test_a_track_is_labelled_by_the_box_that_it_follows(y, label):
    track = np.array([(106 + 6 * key, y - 2, 8, 8) for key in range(10)])
    assert follow(track, np.arange(120) / 30, BOXES, np.full(120, "drone"))[0] == label


def test_the_empty_region_is_the_largest_that_no_box_enters():
    assert empty_region(BOXES, 256, 320) == Region(80, 256, 0, 320)
    assert empty_region(np.array([(40, 30, 240, 200)]), 256, 320) is None


def test_a_span_overrides_its_recordings_label_and_survives_being_written(tmp_path):
    write_labels(labels((0, "background"), (1, "NA"), (0, "drone", 3601.5, 3606)), tmp_path / "l")
    starts_s = np.array([3600, 3602, 3604, 3606, 3602])
    windows = pd.DataFrame(
        {"recording": [0, 0, 0, 0, 1], "start_s": starts_s, "end_s": starts_s + 2}
    )
    found = label_windows(read_labels(tmp_path / "l"), windows)
    assert found.tolist() == ["background", "drone", "drone", "background", "NA"]


def test_corrected_boxes_relabel_the_tracks_and_decode_nothing(tmp_path, capsys):
    # Between bars, so the boxes must be moved to fit.
    frames = sky([lambda i: (40 + i, 60)], frames=60).repeat(2, 1).repeat(2, 2)
    write_video(tmp_path / "a.mkv", np.pad(frames, [(0, 0), (0, 0), (80, 80)]))
    clip = {"path": "a.mkv", "sensor": "thermal", "sha256": "a1", "width": 800, "height": 512}

    def truth(name, shift):
        boxes = [(0, name, i / 30, np.nan, 150 + 2 * i + shift, 110, 22, 22) for i in range(60)]
        table, settings = labels((0, name), *boxes), FeatureSettings()
        folders = tmp_path, tmp_path / "cache", tmp_path / "out"
        cache.extract_corpus(pd.DataFrame([clip]), table, extract_views, settings, *folders)
        store = Store(tmp_path / "out")
        assert set(track_truth(store, table[:1]).labels) == {UNBOXED}
        best = store.windows.query("rows > 0 and view in ['whole', 'farther']").row
        return track_truth(store, table).labels[best].tolist(), capsys.readouterr().out

    assert truth("bird", 0) == (["bird"] * 2, "Extracting 1 of 1 recordings\n")
    assert truth("drone", 2) == (["drone"] * 2, "Extracting 0 of 1 recordings\n")
