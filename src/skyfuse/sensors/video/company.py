"""Describes the other tracks that move in the same window: a flock, a swarm, traffic or snow."""

import numpy as np

from skyfuse.sensors.video.records import Tracks

MOVING = 2.0


def company(tracks: Tracks) -> np.ndarray:
    """How many of like size move; how far they keep one course, and how steeply it falls; how
    much their speeds differ; how far this track is from their course; and how many tracks there
    are in all."""
    velocity = tracks.velocity.mean(axis=1) @ (1, 1j)
    heading = velocity / (np.abs(velocity) + 0.05)
    pace = np.log(np.abs(velocity) + 0.05)
    extent = np.log(tracks.size.max(axis=1))
    peers = (np.abs(extent[:, None] - extent) < 0.8) & (tracks.change > MOVING)
    peers &= (tracks.sign[:, None] == tracks.sign) & ~np.eye(len(tracks), dtype=bool)
    count = peers.sum(axis=1)
    # Drawn towards zero, since two or three make no crowd.
    weights = peers / (count[:, None] + 2)
    course = weights @ heading
    unlike = [np.abs(each[:, None] - each) * weights for each in (pace, heading)]
    spreads = [each.sum(axis=1) for each in unlike]
    crowd = np.full(len(tracks), np.log(len(tracks)))
    return np.column_stack([np.log1p(count) / 2, np.abs(course), course.imag, *spreads, crowd])
