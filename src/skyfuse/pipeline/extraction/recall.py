"""Measures for how long a clip's own tracks follow its annotated target."""

import numpy as np

from skyfuse.pipeline.corpus.store import WHOLE, Store, span_of
from skyfuse.pipeline.extraction.truth import Truth
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.trails import Joiner, key_times

BEST = 3


def shares_followed(store: Store, truth: Truth, recording: int) -> tuple[float, float]:
    """The share of a clip's key frames in which a centre lies inside a box.

    The first needs one track to last, which a cut or a second bird can spoil. For the second, each
    window may use another of its best tracks.
    """
    tracks, inside, joiner = store.rows("track", TrackFeatures), truth.inside, Joiner()
    trails: dict[int, np.ndarray] = {}
    keys = by_window = 0
    for window in store.windows.iloc[store.windows_of(recording, WHOLE)].itertuples():
        span, rows = span_of(window), slice(window.row, window.row + window.rows)
        _, own = key_times(span, inside.shape[1])
        hits = inside[rows][:, own].sum(axis=1)
        keys += int(own.sum())
        by_window += int(hits[:BEST].max(initial=0))
        for piece in joiner.add(span, tracks.boxes[rows]):
            added = np.array([tracks.salience[rows][piece.row], hits[piece.row]])
            trails[piece.trail] = trails.get(piece.trail, 0) + added
    totals = sorted(total.tolist() for total in trails.values())
    return max((hits for _, hits in totals[-BEST:]), default=0) / keys, by_window / keys
