"""Joins annotation boxes to tracks, to say which are targets and which are clutter.

Only training and scoring do this. The finder and the network never see a box.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.pipeline.corpus.store import EMPTY, Store
from skyfuse.sensors.video.proposals import overlaps
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import FPS, KEYS
from skyfuse.sensors.video.trails import KEY_S
from skyfuse.vocabulary import BACKGROUND

UNCLEAR, UNBOXED = "?unclear", "?unboxed"
"""In place of a class: the track passes near a box, or its recording has none."""
TOO_WIDE = 2.2
"""A track this many times a box's size is of the sky around a target, not of the target."""
PART, LARGE_PX = 0.5, 40
"""Under this share of a whole, a track is a part. Of a large whole, that is plain to see."""


class Truth(NamedTuple):
    labels: np.ndarray
    """[tracks]: the class of the box that each follows, and background for clutter."""
    inside: np.ndarray
    """[tracks, keys]: whether its centre lies in a box."""


class Followed(NamedTuple):
    label: str
    inside: np.ndarray
    box_px: float = 0


def track_truth(features: Store, labels: pd.DataFrame) -> Truth:
    count = features.count("track")
    truth = Truth(np.full(count, UNBOXED, object), np.zeros((count, KEYS), bool))
    if not count:
        return truth
    found = np.array(features.rows("track", TrackFeatures).boxes)
    windows = features.windows.query("kind == 'track' and rows > 0 and not bridging")
    boxed = boxes_by_recording(labels)
    for recording, own in windows[windows.recording.isin(boxed)].groupby("recording"):
        times_s, names = boxed[recording].start_s.to_numpy(), boxed[recording].label.to_numpy()
        boxes = boxed[recording][BOX].to_numpy()
        for window in own.itertuples():
            late_s = times_s - window.first_s
            near = (late_s > -1 / FPS) & (late_s < (KEYS - 1) * KEY_S + 1 / FPS)
            near &= window.view != EMPTY
            scale = [window.scale_x, window.scale_y] * 2
            working = (boxes[near] - (window.x, window.y, 0, 0)) / scale
            rows = slice(window.row, window.row + window.rows)
            followed = [follow(each, late_s[near], working, names[near]) for each in found[rows]]
            truth.labels[rows] = without_parts(followed, found[rows])
            truth.inside[rows] = [each.inside for each in followed]
    return truth


def follow(
    track: np.ndarray, times_s: np.ndarray, boxes: np.ndarray, names: np.ndarray
) -> Followed:
    """One track's label, from its box in each key frame and the annotated boxes of its window."""
    now = np.abs(times_s - np.arange(KEYS)[:, None] * KEY_S) < 0.3 / FPS  # [keys, boxes]
    centres = track[:, None, :2] + track[:, None, 2:] / 2
    reach = np.abs(centres - boxes[:, :2] - boxes[:, 2:] / 2) / (boxes[:, 2:] / 2 + 1e-6)
    extents = boxes[:, 2:].max(axis=1)
    fits = track[:, 2:].max(axis=1, keepdims=True) < TOO_WIDE * extents + 4
    inside = now & fits & (reach <= 1).all(axis=-1)
    if inside.any(axis=1).sum() > np.isfinite(track[:, 0]).sum() / 2:
        which = inside.nonzero()[1]
        followed, counts = np.unique(names[which], return_counts=True)
        return Followed(followed[counts.argmax()], inside.any(axis=1), extents[which].mean())
    holds = now & (overlaps(boxes, track[:, None])[0] > 0.5)
    near = (fits & (holds | now & (reach <= 1.5).all(axis=-1))).any(axis=1)
    return Followed(
        UNCLEAR if near.sum() > np.isfinite(track[:, 0]).sum() / 5 else BACKGROUND,
        inside.any(axis=1),
    )


def without_parts(followed: Sequence[Followed], tracks: np.ndarray) -> np.ndarray:
    """The labels of one window's tracks. A wheel or a wing tip must not teach its owner's class."""
    labels = np.array([each.label for each in followed], object)
    box_px = np.array([each.box_px for each in followed])
    extents = np.nan_to_num(tracks[..., 2:]).max(axis=(1, 2), initial=0)
    within = (overlaps(tracks[:, None], tracks)[0] > 0.5).any(axis=2) & (box_px > 0)
    whole_px = (within * extents).max(axis=1, initial=0)
    part = (box_px > 0) & (extents < PART * whole_px)
    labels[part | (extents < 0.2 * box_px * (box_px > LARGE_PX))] = UNCLEAR
    labels[part & (whole_px > LARGE_PX)] = BACKGROUND
    return labels
