"""The names and the error types that every part of the package shares."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

Sensor = Literal["audio", "thermal", "visible", "radar"]
SENSORS: tuple[Sensor, ...] = get_args(Sensor)
CAMERAS: tuple[Sensor, ...] = ("thermal", "visible")
Kind = Literal["track", "sound", "radar"]
"""What a row describes. Each kind has one encoder in the network."""
RateOrigin = Literal["given", "stated", "assumed"]
"""A rate is given by the user, or stated by the file, or else assumed."""

BACKGROUND = "background"
DRONE = "drone"
UNSURE = "?"
"""In place of a class: a span or a box that teaches nothing."""


class SkyfuseError(Exception):
    """A fault in what the user gave us. Its message is complete without a traceback."""


class RecordingError(SkyfuseError):
    """A recording cannot be read. The message gives the cause; the caller names the file."""


class Settings(BaseModel):
    """Base of all settings: immutable, and a misspelt name is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
