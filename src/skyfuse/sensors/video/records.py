"""What is measured of a track, and what the network gets of that."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from skyfuse.sensors.common.rows import Rows, UpTo
from skyfuse.sensors.video.settings import CROP_PX, CROPS, KEYS, PICTURE_PX, STEPS

SUBJECTS = ("airplane", "bird", "drone", "helicopter", "clutter", "part")
"""What the backbone tells apart. A part is a wing tip, a wheel or a tail."""
SHAPE, GENERAL = 128, 960
SEEN = "seen_"
"""Starts the name of each of the backbone's outputs, which the track encoder takes as inputs."""


@dataclass(frozen=True, eq=False)
class TrackFeatures(Rows):
    """Lengths are in the pixels of the frames."""

    track: np.ndarray
    """Its number, which it keeps for as long as it is in view."""
    age_s: np.ndarray
    travel: np.ndarray
    """The farthest that it has been from where it was first seen, in its own lengths."""
    crops: Annotated[np.ndarray, CROPS, 2, CROP_PX, CROP_PX]
    """Pairs of successive frames: their difference shows a wing beat."""
    velocity: Annotated[np.ndarray, STEPS, 2]
    """In each frame, without the camera's own."""
    moments: Annotated[np.ndarray, STEPS, 5]
    """In each frame: the log mass, log peak and two log spreads of its contrast, and its slant."""
    boxes: Annotated[np.ndarray, KEYS, 4]
    """(x, y, w, h) in each key frame; NaN before and after the track."""
    size: Annotated[np.ndarray, 2]
    sign: np.ndarray
    """+1 if brighter than its surroundings, -1 if darker."""
    salience: np.ndarray
    contrast: np.ndarray
    change: np.ndarray
    coverage: np.ndarray
    """The share of the key frames in which it was found."""
    camera_speed: np.ndarray
    pictures: Annotated[np.ndarray, 3, PICTURE_PX, PICTURE_PX]
    """The object at two moments, and its setting."""
    pace: np.ndarray
    """The share of the frames that are new: a slow camera's are repeated."""
    isolated: np.ndarray
    """Whether its whole outline was found."""
    daylight: np.ndarray
    """Whether a colour camera saw it."""


@dataclass(frozen=True, eq=False)
class Measures(Rows):
    """The names and the order of the columns, here and below, are part of the model format."""

    crops: Annotated[np.ndarray, UpTo(CROPS), 2, CROP_PX, CROP_PX]
    series: Annotated[np.ndarray, STEPS, 7]
    """Velocity, then moments."""
    size: Annotated[np.ndarray, 2]
    evidence: Annotated[np.ndarray, 9]
    history: Annotated[np.ndarray, 6]
    neighbours: Annotated[np.ndarray, 6]
    light: Annotated[np.ndarray, 2]
    """Whether a colour camera saw it, and if so whether it is bright (1) or dark (-1)."""
    life: Annotated[np.ndarray, 2]
    """Its age and its travel."""
    place: Annotated[np.ndarray, KEYS, 4]
    track: np.ndarray
    """Its boxes and its number, which no encoder gets."""


@dataclass(frozen=True, eq=False)
class PicturedTracks(Measures):
    """What the front end gives. The backbone makes `TrackInputs` of it."""

    pictures: Annotated[np.ndarray, 3, PICTURE_PX, PICTURE_PX]


@dataclass(frozen=True, eq=False)
class Appearance(Rows):
    shape: Annotated[np.ndarray, SHAPE]
    subject: Annotated[np.ndarray, len(SUBJECTS)]
    """Log probabilities, as learnt from drawn pictures alone."""
    likeness: Annotated[np.ndarray, GENERAL]
    setting: Annotated[np.ndarray, GENERAL]


@dataclass(frozen=True, eq=False)
class TrackInputs(Appearance, Measures):
    pass
