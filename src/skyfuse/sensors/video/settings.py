"""A camera's settings, and the sizes that the track encoder is built on."""

from typing import Annotated

from pydantic import Field

from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.vocabulary import Settings

FPS = 15
"""Fast enough for wing beats, and most cameras deliver it."""
STEPS = round(WINDOW_S * FPS)
KEY_STEP = 3
"""The detector searches every third frame; targets are followed through the frames between."""
KEYS = STEPS // KEY_STEP
KEY_S = KEY_STEP / FPS
CROP_PX = 32
CROPS = 4
CROP_OVER_TARGET = 1.7
SMALLEST_CROP_PX = 16
PICTURE_PX = 64
PICTURE_OVER_TARGET = 1.4
SMALLEST_PICTURE_PX = 20


class CameraSettings(Settings):
    """One set for thermal and visible."""

    short_side: Annotated[int, Field(ge=64, le=4320)] = 2160
    """Larger pictures are reduced to this."""
    tracks: Annotated[int, Field(ge=1, le=256)] = 64
    noise_floor: Annotated[float, Field(gt=0, le=64)] = 1.0
