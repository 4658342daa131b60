"""How far replication and feature extraction move each sensor's distribution of values."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.params import KLSettings

COMPARED = ("replicated", "processed")


class Comparison(NamedTuple):
    sensor: str
    name: str
    divergence: float
    histograms: pd.DataFrame


def histograms(
    first: np.ndarray, second: np.ndarray, bins: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centres of bins that span both sets of values, and each set's share in them."""
    first, second = (values[np.isfinite(values)] for values in (first, second))
    edges = np.histogram_bin_edges(np.concatenate([first, second]).astype(float), bins)
    p, q = (np.histogram(values, edges)[0] / max(len(values), 1) for values in (first, second))
    return (edges[:-1] + edges[1:]) / 2, p, q


def divergence(p: np.ndarray, q: np.ndarray, smoothing: float) -> float:
    """KL(p || q) in nats, after `smoothing` is added to every share so that none is zero."""
    p, q = ((shares + smoothing) / (shares + smoothing).sum() for shares in (p, q))
    return max(float(np.sum(p * np.log(p / q))), 0.0)


def compare(
    features: Iterable[Store], manifest: pd.DataFrame, samples: pd.Series, settings: KLSettings
) -> Iterator[Comparison]:
    """With each sensor's raw values. `samples` lists a recording once for each of its copies."""
    for store in features:
        recordings, summary = store.summary()
        places = pd.Series(np.arange(len(recordings)), recordings)
        for sensor, own in places.groupby(manifest.sensor[recordings].to_numpy()):
            raw, copies = summary.raw[own], own[samples[samples.isin(own.index)]]
            others = summary.raw[copies], summary.processed[own]
            for name, values in zip(COMPARED, others, strict=True):
                centres, p, q = histograms(raw, values, settings.bins)
                table = pd.DataFrame({"value": centres, "raw": p, name: q})
                yield Comparison(sensor, name, divergence(p, q, settings.smoothing), table)


def divergences(comparisons: Iterable[Comparison]) -> dict[str, dict[str, float]]:
    figures: dict[str, dict[str, float]] = {}
    for sensor, name, nats, _ in comparisons:
        figures.setdefault(sensor, {})[name] = nats
    return figures
