"""What is measured of a track, and what the network gets of that."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.video.records import Tracks
from skyfuse.sensors.video.settings import CROP_PX, CROPS, STEPS
from skyfuse.vocabulary import Settings


class CameraSettings(Settings):
    short_side: Annotated[int, Field(ge=64, le=2160)]
    tracks: Annotated[int, Field(ge=1, le=16)]
    noise_floor: Annotated[float, Field(gt=0, le=64)]


@dataclass(frozen=True, eq=False)
class TrackFeatures(Tracks):
    context: Annotated[np.ndarray, CROP_PX, CROP_PX]


@dataclass(frozen=True, eq=False)
class TrackInputs(Rows):
    """The names and the order of the columns are part of the model format."""

    crops: Annotated[np.ndarray, CROPS, 2, CROP_PX, CROP_PX]
    context: Annotated[np.ndarray, CROP_PX // 2, CROP_PX // 2]
    series: Annotated[np.ndarray, STEPS, 7]
    """Velocity, then moments."""
    size: Annotated[np.ndarray, 2]
    evidence: Annotated[np.ndarray, 5]
    light: Annotated[np.ndarray, 2]
    history: Annotated[np.ndarray, 6]
