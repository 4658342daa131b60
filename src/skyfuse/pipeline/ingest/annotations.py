"""Gathers the table of labels from the manifest and from the label files beside its recordings."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.labels.faults import raise_if_any
from skyfuse.labels.marks import Marks
from skyfuse.labels.matlab import BOX_CLASSES
from skyfuse.pipeline.corpus.labels import BOX, COLUMNS
from skyfuse.pipeline.ingest.boxes import cached_boxes
from skyfuse.pipeline.ingest.own import find_own
from skyfuse.pipeline.workers import run_all
from skyfuse.read import Video, open_as_one
from skyfuse.vocabulary import CAMERAS


def gather_labels(
    manifest: pd.DataFrame,
    data: Path,
    classes: Sequence[str],
    cache: Path,
    predictions: bool = False,
) -> pd.DataFrame:
    files = manifest.boxes[manifest.boxes != ""]
    paths = [data.absolute() / name for name in files]
    parsed = run_all("Reading boxes", partial(cached_boxes, cache.absolute()), paths)
    tables = [pd.DataFrame({"recording": manifest.index, "label": manifest.label})]
    for recording, rows in zip(files.index, parsed, strict=True):
        boxes = pd.DataFrame(rows, columns=["start_s", "label", *BOX])
        names = np.take(BOX_CLASSES, boxes.label.astype(int))
        tables.append(boxes.assign(recording=recording, label=names))
    own, _ = find_own(data, classes, predictions)
    marked = {e.entry.recording: e.marks for e in own if e.marks != Marks()}
    faults = []
    for row in manifest[manifest.recording.isin(marked)].itertuples():
        video = open_as_one(data / row.path) if row.sensor in CAMERAS else None
        assert isinstance(video, Video | None)
        try:
            marked[row.recording].check_within(row.duration_s, video)
        except ValueError as error:
            faults.append(f"{row.path}: {error}")
        tables += [
            t.assign(recording=row.Index) for t in _rows(marked[row.recording], row.label, video)
        ]
    raise_if_any("These label files belong to other recordings:", faults)
    table = pd.concat(tables).reindex(columns=list(COLUMNS))
    return table.sort_values("recording", kind="stable", ignore_index=True)


def _rows(marks: Marks, label: str, video: Video | None) -> list[pd.DataFrame]:
    tables = [pd.DataFrame(marks.timeline(label, video))]
    if video:
        times_s, labels, places = marks.timed(label, video)
        tables.append(pd.DataFrame(places, columns=BOX).assign(start_s=times_s, label=labels))
    return [table for table in tables if len(table)]
