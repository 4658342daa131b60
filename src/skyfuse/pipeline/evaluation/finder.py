"""Measures how often the finder's own tracks follow the annotated target."""

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import WHOLE, span_of
from skyfuse.pipeline.evaluation.figures import Figures, share
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.trails import Joiner, key_times

BEST = 3


def finder_figures(corpus: Corpus) -> Figures:
    """`recall` needs one trail to last for half of a clip, which a cut or a second bird can spoil.

    `recall_by_window` asks only that each window's best tracks hold a target for that long in all.
    """
    clips = corpus.manifest[corpus.manifest.boxes != ""]
    names = ["recall", "recall_by_window"]
    shares = [_shares_followed(corpus, clip) for clip in clips.index]
    found = pd.DataFrame(shares, clips.index, names) >= 0.5
    figures: Figures = {name: share(found[name]) for name in names} | {"count": len(clips)}
    for name, groups in (
        ("sensor", clips.sensor),
        ("fold", clips.fold),
        ("distance", clips.distance),
    ):
        by_group = found.recall[groups != ""].groupby(groups)
        figures[f"by_{name}"] = {str(key): share(each) for key, each in by_group}
    return figures


def _shares_followed(corpus: Corpus, recording: int) -> tuple[float, float]:
    """The share of a clip's key frames in which a centre lies inside a box, counted both ways."""
    store, inside = corpus.features, corpus.truth.inside
    tracks, joiner = store.rows("track", TrackFeatures), Joiner()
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
