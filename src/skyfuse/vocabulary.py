"""The names and the error types that every part of the package shares."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

Sensor = Literal["audio", "thermal", "visible", "radar"]
SENSORS: tuple[Sensor, ...] = get_args(Sensor)
CAMERAS: tuple[Sensor, ...] = ("thermal", "visible")
Kind = Literal["track", "sound", "radar", "look"]
"""What a row describes. A look is the verifier's; each other kind has an encoder in the network."""
RateOrigin = Literal["given", "stated", "assumed"]
"""A rate is given by the user, or stated by the file, or else assumed."""
VERIFIER_VARIABLE, VERIFIER_MODES = "SKYFUSE_VERIFIER", ("download", "cached", "off")
"""Where the verifier's weights may come from, unless a folder is named."""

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
