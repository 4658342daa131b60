"""Decides what each row teaches."""

import pandas as pd

from skyfuse.pipeline.corpus.labels import label_windows
from skyfuse.pipeline.corpus.store import RECALL, ROWS, Store
from skyfuse.pipeline.corpus.tables import write_table
from skyfuse.pipeline.extraction.recall import shares_followed
from skyfuse.pipeline.extraction.truth import UNBOXED, Truth, track_truth
from skyfuse.vocabulary import BACKGROUND, UNSURE


def label_store(features: Store, labels: pd.DataFrame, classes: list[str]) -> None:
    """Write the store's tables of row labels and of recall."""
    truth = track_truth(features, labels)
    rows = label_rows(features, labels, truth, classes)
    write_table(rows.reset_index(names="row"), features.folder / ROWS)
    boxed = features.windows.recording[
        features.windows.recording.isin(labels.dropna(subset="x").recording)
    ]
    recall = [(clip, *shares_followed(features, truth, clip)) for clip in boxed.unique()]
    columns = ["recording", "recall", "recall_by_window"]
    write_table(pd.DataFrame(recall, columns=columns), features.folder / RECALL)


def label_rows(
    features: Store, labels: pd.DataFrame, truth: Truth, classes: list[str]
) -> pd.DataFrame:
    """The rows, with their window, view and label. Unclear rows get none."""
    rows = features.owners()
    rows = rows.assign(label=rows.window.map(label_windows(labels, features.windows)))
    sure = rows.label != UNSURE
    if not features.count("track"):
        return rows.assign(label=rows.label.where(sure))
    boxed = pd.Series(truth.labels[rows.index], rows.index)
    scored = rows.assign(
        score=features.fields("track")["salience"][rows.index],
        bridging=rows.window.map(features.windows.bridging),
    )
    guessed = guess_targets(scored[boxed == UNBOXED])
    label = boxed.where(boxed.isin(classes)).astype(object).fillna(guessed)
    return rows.assign(label=label.where(sure))


def guess_targets(tracks: pd.DataFrame) -> pd.Series:
    """Without boxes, a window's best track is the target, unless the clip has far better ones.

    Far weaker tracks are clutter. Those between may be a second target, and teach nothing.
    Nor does the best of a bridging window, which has only the new tracks.
    """
    best = tracks.groupby(["recording", "label", "window"]).score.max()
    usual = best.groupby(["recording", "label"]).quantile(0.9).rename("usual")
    relative = tracks.score / tracks.join(usual, on=["recording", "label"]).usual
    is_best = tracks.score == tracks.groupby("window").score.transform("max")
    labels = tracks.label.where(is_best & ~tracks.bridging & (relative > 0.6)).astype(object)
    return labels.mask((relative < 0.45) | (tracks.label == BACKGROUND), BACKGROUND)
