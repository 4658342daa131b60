"""How far replication and feature extraction move each sensor's distribution of values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import SUMMARY, Store, Summary
from skyfuse.pipeline.params import KLSettings

COMPARED = ("replicated", "processed")


def histograms(
    first: np.ndarray, second: np.ndarray, bins: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centres of bins that span both sets of values, and each set's share in them."""
    edges = np.histogram_bin_edges(np.concatenate([first, second]).astype(float), bins)
    p, q = (np.histogram(values, edges)[0] / max(len(values), 1) for values in (first, second))
    return (edges[:-1] + edges[1:]) / 2, p, q


def divergence(p: np.ndarray, q: np.ndarray, smoothing: float) -> float:
    """KL(p || q) in nats, after `smoothing` is added to every share so that none is zero."""
    p, q = ((shares + smoothing) / (shares + smoothing).sum() for shares in (p, q))
    return max(float(np.sum(p * np.log(p / q))), 0.0)


def compare(
    features: Store, manifest: pd.DataFrame, samples: pd.DataFrame, settings: KLSettings
) -> Iterator[tuple[str, str, float, pd.DataFrame]]:
    """For each sensor and comparison: the divergence from the raw values, and both histograms."""
    summary = features.rows(SUMMARY, Summary)
    raw, processed = summary.raw, summary.processed
    for sensor, recordings in manifest.groupby("sensor"):
        copies = samples.recording[samples.recording.isin(recordings.index)]
        for name, values in zip(COMPARED, (raw[copies], processed[copies]), strict=True):
            centres, p, q = histograms(
                raw[recordings.index].ravel(), values[np.isfinite(values)], settings.bins
            )
            table = pd.DataFrame({"value": centres, "raw": p, name: q})
            yield sensor, name, divergence(p, q, settings.smoothing), table
