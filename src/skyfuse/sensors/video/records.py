"""What is measured of a track, and what the network gets of that."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from skyfuse.sensors.rows import Rows, UpTo
from skyfuse.sensors.video.settings import CROP_PX, CROPS, KEYS, STEPS


@dataclass(frozen=True, eq=False)
class TrackFeatures(Rows):
    """Lengths are in the pixels of the frames that were searched."""

    crops: Annotated[np.ndarray, CROPS, 2, CROP_PX, CROP_PX]
    """Pairs of successive frames: their difference shows a wing beat."""
    context: Annotated[np.ndarray, CROP_PX, CROP_PX]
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


@dataclass(frozen=True, eq=False)
class TrackInputs(Rows):
    """The names and the order of the columns are part of the model format."""

    crops: Annotated[np.ndarray, UpTo(CROPS), 2, CROP_PX, CROP_PX]
    context: Annotated[np.ndarray, CROP_PX // 2, CROP_PX // 2]
    series: Annotated[np.ndarray, STEPS, 7]
    """Velocity, then moments."""
    size: Annotated[np.ndarray, 2]
    evidence: Annotated[np.ndarray, 5]
    light: Annotated[np.ndarray, 2]
    history: Annotated[np.ndarray, 6]
