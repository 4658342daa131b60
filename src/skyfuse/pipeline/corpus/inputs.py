"""Writes the store of network inputs from the store of features, row for row."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.engine.graph import Graph
from skyfuse.pipeline.corpus.store import Store, StoreWriter, span_of
from skyfuse.pipeline.workers import each_result
from skyfuse.sensors.front_ends import KINDS, FeatureSettings
from skyfuse.sensors.rows import Rows
from skyfuse.sensors.video.records import PicturedTracks
from skyfuse.vocabulary import Sensor

_opened = cache(lambda features, backbone: (Store(features), Graph(backbone.read_bytes())))


def normalize_store(
    features: Store, manifest: pd.DataFrame, settings: FeatureSettings, backbone: Path, out: Path
) -> None:
    filled = features.windows.query("rows > 0").groupby("recording")
    jobs = [(manifest.sensor[recording], own.index.tolist()) for recording, own in filled]
    normalize = partial(_normalize, features.folder.absolute(), backbone.absolute(), settings)
    with StoreWriter(out) as store:
        store.windows = features.windows
        for (sensor, _), inputs in zip(jobs, each_result("Scaling", normalize, jobs), strict=True):
            store.append(KINDS[sensor], inputs.arrays())


def _normalize(
    folder: Path, backbone: Path, settings: FeatureSettings, job: tuple[Sensor, list[int]]
) -> Rows:
    """Some windows of one recording. Each view of it is a stream with a past of its own."""
    (features, graph), (sensor, numbers) = _opened(folder, backbone), job
    windows = features.windows.loc[numbers]
    views = {view: settings.front_end(sensor) for view in set(windows.view)}
    first, front_end = windows.row.iloc[0], settings.front_end(sensor)
    rows = features.take(
        front_end.kind, front_end.features, slice(first, first + windows.rows.sum())
    )
    parts = [
        views[each.view].normalize(
            span_of(each), rows[each.row - first : each.row - first + each.rows]
        )
        for each in windows.itertuples()
    ]
    inputs = parts[0].joined(parts)
    return (graph.see(inputs) if isinstance(inputs, PicturedTracks) else inputs).astype(np.float16)
