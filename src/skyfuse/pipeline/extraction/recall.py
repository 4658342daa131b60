"""Measures for how long a clip's own tracks follow its annotated target."""

import numpy as np

from skyfuse.pipeline.corpus.store import WHOLE, Store
from skyfuse.pipeline.extraction.truth import Truth
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import KEY_S

BEST = 3


def shares_followed(store: Store, truth: Truth, recording: int) -> tuple[float, float]:
    """The share of a clip's key frames in which a centre lies inside a box.

    The first needs one track to last, which a cut or a second bird can spoil. For the second, each
    window may use another of its best tracks.
    """
    tracks, inside = store.rows("track", TrackFeatures), truth.inside
    totals: dict[int, np.ndarray] = {}
    keys = by_window = 0
    windows = store.windows.iloc[store.windows_of(recording, WHOLE)]
    for window in windows[~windows.bridging].itertuples():
        rows = slice(window.row, window.row + window.rows)
        times_s = window.first_s + np.arange(inside.shape[1]) * KEY_S + 1e-6
        own = (times_s > window.start_s) & (times_s < window.end_s)
        hits = inside[rows][:, own].sum(axis=1)
        keys += int(own.sum())
        by_window += int(hits[:BEST].max(initial=0))
        for track, *added in zip(tracks.track[rows], tracks.salience[rows], hits, strict=True):
            totals[track] = totals.get(track, 0) + np.array(added)
    best = sorted(total.tolist() for total in totals.values())[-BEST:]
    return max((hits for _, hits in best), default=0) / keys, by_window / keys
