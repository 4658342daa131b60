"""Writes the store of network inputs from the store of features, row for row."""

from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import Store, StoreWriter, span_of
from skyfuse.sensors.front_end import FrontEnd
from skyfuse.sensors.front_ends import FeatureSettings


def normalize_store(
    features: Store, manifest: pd.DataFrame, settings: FeatureSettings, out: Path
) -> None:
    with StoreWriter(out) as store:
        store.windows = features.windows
        for recording, windows in features.windows.query("rows > 0").groupby("recording"):
            views: dict[str, FrontEnd] = {
                view: settings.front_end(manifest.sensor[recording]) for view in set(windows.view)
            }
            for window in windows.itertuples():
                front_end, rows = views[window.view], slice(window.row, window.row + window.rows)
                measured = features.take(window.kind, front_end.features, rows)
                inputs = front_end.normalize(span_of(window), measured)
                store.append(window.kind, inputs.astype(np.float16).arrays())
