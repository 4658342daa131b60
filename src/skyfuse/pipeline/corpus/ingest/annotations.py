"""Gathers the table of labels from the manifest and from the box files beside its videos."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.ingest.boxes import BOX_CLASSES, cached_boxes
from skyfuse.pipeline.corpus.labels import BOX, COLUMNS
from skyfuse.pipeline.workers import run_all


def gather_labels(manifest: pd.DataFrame, data: Path, cache: Path) -> pd.DataFrame:
    files = manifest.boxes[manifest.boxes != ""]
    paths = [data.absolute() / name for name in files]
    parsed = run_all("Reading boxes", partial(cached_boxes, cache.absolute()), paths)
    tables = [pd.DataFrame({"recording": manifest.index, "label": manifest.label})]
    for recording, rows in zip(files.index, parsed, strict=True):
        boxes = pd.DataFrame(rows, columns=["start_s", "label", *BOX])
        names = np.take(BOX_CLASSES, boxes.label.astype(int))
        tables.append(boxes.assign(recording=recording, label=names))
    table = pd.concat(tables).reindex(columns=list(COLUMNS))
    return table.sort_values("recording", kind="stable", ignore_index=True)
