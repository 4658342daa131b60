"""Describes the other tracks that move in the same window: a flock, a swarm, traffic or snow."""

from typing import NamedTuple

import numpy as np

from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.video.records import TrackFeatures

STIRRING = 2.0
"""The change from which a track counts as moving here. It need not be clear, as a detection's."""


class Motion(NamedTuple):
    track: np.ndarray
    velocity: np.ndarray
    size: np.ndarray
    change: np.ndarray
    sign: np.ndarray


class Neighbours:
    def __init__(self) -> None:
        self._main: Motion | None = None
        self._until_s = -np.inf

    def of(self, span: Span, tracks: TrackFeatures) -> np.ndarray:
        """A bridging window has only the new tracks. The others count as they last were."""
        motion = Motion(*(getattr(tracks, name) for name in Motion._fields))
        if not span.bridging:
            self._main, self._until_s = motion, span.end_s
        elif self._main and span.start_s < self._until_s:
            old = ~np.isin(self._main.track, motion.track)
            both = zip(motion, self._main, strict=True)
            motion = Motion(*(np.concatenate([now, then[old]]) for now, then in both))
        return _described(motion)[: len(tracks)]


def _described(tracks: Motion) -> np.ndarray:
    """How many of like size move; how far they keep one course, and how steeply it falls; how
    much their speeds differ; how far this track is from their course; and how many tracks there
    are in all."""
    velocity = tracks.velocity.mean(axis=1) @ (1, 1j)
    heading = velocity / (np.abs(velocity) + 0.05)
    pace = np.log(np.abs(velocity) + 0.05)
    extent = np.log(tracks.size.max(axis=1))
    peers = (np.abs(extent[:, None] - extent) < 0.8) & (tracks.change > STIRRING)
    peers &= (tracks.sign[:, None] == tracks.sign) & ~np.eye(len(velocity), dtype=bool)
    count = peers.sum(axis=1)
    # Drawn towards zero, since two or three make no crowd.
    weights = peers / (count[:, None] + 2)
    course = weights @ heading
    unlike = [np.abs(each[:, None] - each) * weights for each in (pace, heading)]
    spreads = [each.sum(axis=1) for each in unlike]
    crowd = np.full(len(velocity), np.log(len(velocity)))
    return np.column_stack([np.log1p(count) / 2, np.abs(course), course.imag, *spreads, crowd])
