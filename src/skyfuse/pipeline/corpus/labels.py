"""All that is known of what the recordings show, in one table. No feature holds a label.

A row labels a whole recording, or with `start_s` and `end_s` a span of it, or with `x`, `y`, `w`
and `h` a box in the displayed picture at `start_s`. A span lies over those before it.
Recordings are numbered as in the manifest.
"""

from pathlib import Path

import pandas as pd

BOX = ["x", "y", "w", "h"]
COLUMNS = {"recording": int, "label": str} | dict.fromkeys(["start_s", "end_s", *BOX], float)


def write_labels(labels: pd.DataFrame, path: Path) -> None:
    labels.to_csv(path, index=False, float_format="%.9g", lineterminator="\n")


def read_labels(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=COLUMNS, keep_default_na=False, na_values=[""])


def boxes_by_recording(labels: pd.DataFrame) -> dict[int, pd.DataFrame]:
    return dict(list(labels[labels.x.notna()].groupby("recording")))


def label_windows(labels: pd.DataFrame, windows: pd.DataFrame) -> pd.Series:
    """The label of the span that holds each window's middle, or else that of its recording."""
    whole = labels[labels.start_s.isna()].set_index("recording").label
    found = windows.recording.map(whole).astype(object)
    middle_s = (windows.start_s + windows.end_s) / 2
    for span in labels[labels.end_s.notna()].itertuples():
        inside = middle_s.between(span.start_s, span.end_s, inclusive="left")
        found[inside & (windows.recording == span.recording)] = span.label
    return found
