"""Joins annotation boxes to tracks, to say which are targets and which are clutter.

Only training and scoring do this. The finder and the network never see a box.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.pipeline.corpus.store import EMPTY, Store
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import FPS, KEYS
from skyfuse.sensors.video.trails import KEY_S
from skyfuse.vocabulary import BACKGROUND

UNCLEAR, UNBOXED = "?unclear", "?unboxed"
"""In place of a class: the track passes near a box, or its recording has none."""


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
    centres = found[..., :2] + found[..., 2:] / 2
    windows = features.windows.query("kind == 'track' and rows > 0 and not bridging")
    boxed = boxes_by_recording(labels)
    for recording, own in windows[windows.recording.isin(boxed)].groupby("recording"):
        times_s, names = boxed[recording].start_s.to_numpy(), boxed[recording].label.to_numpy()
        boxes = boxed[recording][BOX].to_numpy()
        for window in own.itertuples():
            late_s = times_s - window.first_s
            near = (late_s > -1 / FPS) & (late_s < (KEYS - 1) * KEY_S + 1 / FPS)
            near &= window.view != EMPTY
            for row in range(window.row, window.row + window.rows):
                shown = centres[row] * (window.scale_x, window.scale_y) + (window.x, window.y)
                truth.labels[row], truth.inside[row] = follow(
                    shown, late_s[near], boxes[near], names[near]
                )
    return truth


def follow(
    centres: np.ndarray, times_s: np.ndarray, boxes: np.ndarray, names: np.ndarray
) -> tuple[str, np.ndarray]:
    """One track's label, from its centre in each key frame and the boxes of its window."""
    now = np.abs(times_s - np.arange(KEYS)[:, None] * KEY_S) < 0.3 / FPS  # [keys, boxes]
    reach = np.abs(centres[:, None] - boxes[:, :2] - boxes[:, 2:] / 2) / (boxes[:, 2:] / 2 + 1e-6)
    inside = now & (reach <= 1).all(axis=-1)
    label = UNCLEAR if (reach <= 1.5).all(axis=-1).any() else BACKGROUND
    if inside.any(axis=1).sum() > np.isfinite(centres[:, 0]).sum() / 2:
        followed, counts = np.unique(names[inside.nonzero()[1]], return_counts=True)
        label = followed[counts.argmax()]
    return label, inside.any(axis=1)
