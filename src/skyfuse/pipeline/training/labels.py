"""Decides what each row of the training recordings teaches."""

import pandas as pd

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.labels import label_windows
from skyfuse.pipeline.corpus.truth import UNBOXED
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.vocabulary import BACKGROUND, UNSURE


def label_rows(corpus: Corpus, kind: Kind, recordings: pd.Series) -> pd.DataFrame:
    """The rows of some recordings, with their window, view and label. Unclear rows get none."""
    rows = corpus.inputs.owners(kind)
    rows = rows[rows.recording.isin(recordings)]
    rows = rows.assign(label=rows.window.map(label_windows(corpus.labels, corpus.inputs.windows)))
    sure = rows.label != UNSURE
    if kind != "track" or rows.empty:
        return rows.assign(label=rows.label.where(sure))
    truth = corpus.truth.labels[rows.index]
    salience = corpus.features.rows(kind, TrackFeatures).salience[rows.index]
    boxed = pd.Series(truth, rows.index)
    unboxed = rows[truth == UNBOXED].assign(score=salience[truth == UNBOXED])
    label = boxed.where(boxed.isin(corpus.classes)).astype(object).fillna(guess_targets(unboxed))
    return rows.assign(label=label.where(sure))


def guess_targets(tracks: pd.DataFrame) -> pd.Series:
    """Without boxes, a window's best track is the target, unless the clip has far better ones.

    Far weaker tracks are clutter. Those between may be a second target, and teach nothing.
    """
    best = tracks.groupby(["recording", "label", "window"]).score.max()
    usual = best.groupby(["recording", "label"]).quantile(0.9).rename("usual")
    relative = tracks.score / tracks.join(usual, on=["recording", "label"]).usual
    is_best = tracks.score == tracks.groupby("window").score.transform("max")
    labels = tracks.label.where(is_best & (relative > 0.6)).astype(object)
    return labels.mask((relative < 0.45) | (tracks.label == BACKGROUND), BACKGROUND)
