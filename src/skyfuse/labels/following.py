"""Says which of a window's tracks follow annotated boxes. The network never sees a box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyfuse.labels.timed import Timed
from skyfuse.read import Placement
from skyfuse.sensors.video.detections import overlaps
from skyfuse.sensors.video.settings import FPS, KEY_S, KEYS
from skyfuse.vocabulary import BACKGROUND, UNSURE

TOO_WIDE = 2.2
"""A track this many times a box's size is of the sky around a target, not of the target."""
PART, LARGE_PX = 0.5, 40
"""Under this share of a whole, a track is a part. Of a large whole, that is plain to see."""


class Followed(NamedTuple):
    label: str
    inside: np.ndarray
    box_px: float = 0


def label_tracks(
    tracks: np.ndarray, first_s: float, placement: Placement, boxes: Timed
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Of one window's tracks [tracks, keys, 4]: their labels, and when each lies in a box."""
    late_s = boxes.times_s - first_s
    near = (late_s > -1 / FPS) & (late_s < (KEYS - 1) * KEY_S + 1 / FPS)
    working = (boxes.places[near] - (*placement[:2], 0, 0)) / (placement[2:] * 2)
    followed = [follow(each, late_s[near], working, boxes.labels[near]) for each in tracks]
    return without_parts(followed, tracks), [each.inside for each in followed]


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
        UNSURE if near.sum() > np.isfinite(track[:, 0]).sum() / 5 else BACKGROUND,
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
    labels[part | (extents < 0.2 * box_px * (box_px > LARGE_PX))] = UNSURE
    labels[part & (whole_px > LARGE_PX)] = BACKGROUND
    return labels
