"""Decides what each row of the training recordings teaches."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.labels import label_windows
from skyfuse.pipeline.corpus.truth import UNBOXED
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.vocabulary import BACKGROUND


def label_rows(
    corpus: Corpus,
    kind: Kind,
    recordings: pd.Series,
    judge: Callable[[np.ndarray], np.ndarray] | None,
) -> pd.DataFrame:
    """The rows of some recordings, with their window, view and label. Unclear rows get none.

    `judge` gives the chance that each of some tracks is a target, for clips without boxes.
    """
    rows = corpus.inputs.owners(kind)
    rows = rows[rows.recording.isin(recordings)]
    rows = rows.assign(label=rows.window.map(label_windows(corpus.labels, corpus.inputs.windows)))
    if kind != "track" or rows.empty:
        return rows
    truth = corpus.truth.labels[rows.index]
    salience = corpus.features.rows(kind, TrackFeatures).salience[rows.index]
    boxed = pd.Series(truth, rows.index)
    unboxed = rows[truth == UNBOXED].assign(score=salience[truth == UNBOXED])
    if judge and len(unboxed):
        unboxed = unboxed.assign(score=unboxed.score * judge(unboxed.index.to_numpy()))
    label = boxed.where(boxed.isin(corpus.classes)).astype(object).fillna(guess_targets(unboxed))
    return rows.assign(label=label)


def guess_targets(tracks: pd.DataFrame) -> pd.Series:
    """Without boxes, a window's best track is the target, unless the clip has far better ones.

    Far weaker tracks are clutter. Those between may be a second target, and teach nothing.
    """
    usual = tracks.groupby(["recording", "window"]).score.max().groupby("recording").quantile(0.9)
    relative = tracks.score / tracks.recording.map(usual)
    is_best = tracks.score == tracks.groupby("window").score.transform("max")
    labels = tracks.label.where(is_best & (relative > 0.6)).astype(object)
    return labels.mask((relative < 0.45) | (tracks.label == BACKGROUND), BACKGROUND)
