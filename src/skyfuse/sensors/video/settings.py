"""A camera's settings, and the sizes that the track encoder is built on."""

from typing import Annotated

from pydantic import Field

from skyfuse.sensors.windows import WINDOW_S
from skyfuse.vocabulary import Settings

FPS = 15
"""Fast enough for wing beats, and every camera delivers it."""
STEPS = round(WINDOW_S * FPS)
KEY_STEP = 3
"""The finder searches every third frame; targets are followed through the frames between."""
KEYS = STEPS // KEY_STEP
CROP_PX = 32
CROPS = 4


class CameraSettings(Settings):
    short_side: Annotated[int, Field(ge=64, le=2160)]
    tracks: Annotated[int, Field(ge=1, le=16)] = 4
    noise_floor: Annotated[float, Field(gt=0, le=64)] = 1.0
