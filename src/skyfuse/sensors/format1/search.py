"""The features of one window of video: a row for each of its best tracks."""

from dataclasses import replace

import cv2
import numpy as np

from skyfuse.sensors.format1.finder import propose
from skyfuse.sensors.format1.records import CameraSettings, TrackFeatures
from skyfuse.sensors.format1.targets import describe
from skyfuse.sensors.format1.tracker import link
from skyfuse.sensors.video.camera_motion import camera_path
from skyfuse.sensors.video.settings import KEY_STEP, STEPS

FROZEN_GREY = 6


def find_tracks(frames: np.ndarray, settings: CameraSettings) -> TrackFeatures:
    """The best track comes first. A recording shorter than a window is mirrored to fill it."""
    if len(frames) < STEPS:
        frames = np.pad(frames, [(0, STEPS - len(frames)), (0, 0), (0, 0)], "symmetric")
    keys = list(frames[::KEY_STEP])
    if _frozen(keys):
        return TrackFeatures.zeros()
    path = camera_path(keys)
    chains = link(propose(keys, path, settings.noise_floor), path, max(frames.shape[1:]))
    tracks: list[TrackFeatures] = []
    for chain in chains[: settings.tracks]:
        new = describe(frames, chain, path)
        # A large aircraft draws a track to each of its ends. Its widest view stands for all.
        for index, old in enumerate(tracks):
            if _within(new, old):
                break
            if _within(old, new) and new.change[0] > old.change[0] / 2:
                tracks[index] = replace(new, salience=old.salience)
                break
        else:
            tracks.append(new)
    return TrackFeatures.joined(tracks)


def _frozen(keys: list[np.ndarray]) -> bool:
    """A live picture is never this still. One half may hold a codec's key frame, which flickers."""
    middle = keys[len(keys) // 2]
    return any(cv2.norm(middle, end, cv2.NORM_INF) <= FROZEN_GREY for end in (keys[0], keys[-1]))


def _within(part: TrackFeatures, whole: TrackFeatures) -> bool:
    """Whether one track is no larger than another, and rides along inside it."""
    if part.size.max() > 1.2 * whole.size.max():
        return False
    inner, outer = part.boxes[0], whole.boxes[0]
    offset = inner[:, :2] + inner[:, 2:] / 2 - outer[:, :2] - outer[:, 2:] / 2
    inside = (np.abs(offset) < outer[:, 2:] / 2).all(axis=1)
    return inside.sum() >= 0.7 * np.isfinite(inner[:, 0]).sum()
