"""Repeats recordings cyclically, as an index that remembers each copy's source."""

import numpy as np
import pandas as pd


def balance(manifest: pd.DataFrame) -> pd.DataFrame:
    """A row for each sample, with the number of its recording in the manifest."""
    # Within a fold and a validation group, so that no copy can cross either.
    copies = [
        np.resize(rows.index, group.label.value_counts().max())
        for _, group in manifest.groupby(["fold", "validation", "sensor"])
        for _, rows in group.groupby("label")
    ]
    return pd.DataFrame({"recording": np.concatenate(copies)})
