"""Repeats recordings cyclically. Training draws each class as often as it is then listed."""

import numpy as np
import pandas as pd

from skyfuse.pipeline.params import ReplicateSettings
from skyfuse.vocabulary import BACKGROUND

DETAILS = ["origin", "sensor", "label", "fold", "validation", "event"]
"""What `fuse` needs to know of a sample's recording."""


def replicate(manifest: pd.DataFrame, settings: ReplicateSettings) -> pd.DataFrame:
    """A row for each sample, with the number of its recording in the manifest."""
    numbers = _balanced(manifest, settings) if settings.balance else manifest.index
    return manifest.loc[numbers, DETAILS].reset_index(names="recording")


def _balanced(manifest: pd.DataFrame, settings: ReplicateSettings) -> np.ndarray:
    copies = []
    # Within a fold and a validation group, so that no copy can cross either.
    for (*_, sensor), group in manifest.groupby(["fold", "validation", "sensor"]):
        shares = {BACKGROUND: settings.background_sounds} if sensor == "audio" else {}
        classes = [(rows.index, shares.get(label, 1)) for label, rows in group.groupby("label")]
        unit = max(-(-len(own) // share) for own, share in classes)
        copies += [np.resize(own, unit * share) for own, share in classes]
    return np.concatenate(copies)
