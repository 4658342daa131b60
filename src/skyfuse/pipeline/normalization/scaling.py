"""Scales a store's features, row for row, as the front end does for prediction."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import STILL, Store, StoreWriter, compact, span_of
from skyfuse.pipeline.workers import each_result
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import Sensor

_opened = cache(Store)


def normalize_store(features: Store, sensor: Sensor, settings: FeatureSettings, out: Path) -> None:
    """`sensor` is any of those in the store."""
    jobs = [own for _, own in features.windows.query("rows > 0").groupby("recording")]
    normalize = partial(_normalize, features.folder, sensor, settings)
    with StoreWriter(out) as store:
        store.windows = features.windows
        for inputs in each_result("Scaling", normalize, jobs):
            store.append(settings.front_end(sensor).kind, inputs)
    features.copy(out)


def _normalize(
    folder: Path, sensor: Sensor, settings: FeatureSettings, windows: pd.DataFrame
) -> dict[str, np.ndarray]:
    """The windows of one recording. Each view, and each still, has a past of its own."""
    views = {view: settings.front_end(sensor) for view in set(windows.view) - {STILL}}
    first, front_end = windows.row.iloc[0], settings.front_end(sensor)
    wanted = slice(first, first + windows.rows.sum())
    rows = _opened(folder).take(front_end.kind, front_end.features, wanted)
    parts = [
        (views.get(each.view) or settings.front_end(sensor)).normalize(
            span_of(each), rows[each.row - first : each.row - first + each.rows]
        )
        for each in windows.itertuples()
    ]
    return compact(parts[0].joined(parts))
