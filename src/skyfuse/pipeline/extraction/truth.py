"""Joins annotation boxes to tracks, to say which are targets and which are clutter.

Only training and scoring do this. The detector and the network never see a box.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.labels.following import label_tracks
from skyfuse.labels.timed import Timed
from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.pipeline.corpus.store import EMPTY, Store
from skyfuse.read import Placement
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import KEYS

UNBOXED = "?unboxed"
"""In place of a class: the track's recording has no boxes."""


class Truth(NamedTuple):
    labels: np.ndarray
    """[tracks]: the class of the box that each follows, and background for clutter."""
    inside: np.ndarray
    """[tracks, keys]: whether its centre lies in a box."""


def track_truth(features: Store, labels: pd.DataFrame) -> Truth:
    count = features.count("track")
    truth = Truth(np.full(count, UNBOXED, object), np.zeros((count, KEYS), bool))
    if not count:
        return truth
    found = np.array(features.rows("track", TrackFeatures).boxes)
    windows = features.windows.query("rows > 0")
    boxed = boxes_by_recording(labels)
    for recording, own in windows[windows.recording.isin(boxed)].groupby("recording"):
        rows = boxed[recording]
        boxes = Timed(rows.start_s.to_numpy(), rows.label.to_numpy(), rows[BOX].to_numpy())
        none = Timed(*(column[:0] for column in boxes))
        for window in own.itertuples():
            tracks = slice(window.row, window.row + window.rows)
            placement = Placement(window.x, window.y, window.scale_x, window.scale_y)
            truth.labels[tracks], truth.inside[tracks] = label_tracks(
                found[tracks], window.first_s, placement, none if window.view == EMPTY else boxes
            )
    return truth
