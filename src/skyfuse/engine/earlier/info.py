"""The description that a model file of formats 1 to 3 carries."""

from pydantic import Field, field_serializer

from skyfuse.engine.earlier.camera import CameraFrontEnd
from skyfuse.engine.earlier.radar import RadarFrontEnd
from skyfuse.engine.earlier.sound import SoundFrontEnd
from skyfuse.engine.model_file import DecisionSettings, ModelInfo
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.radar.features import RadarSettings
from skyfuse.sensors.sound.features import SoundSettings
from skyfuse.sensors.video.settings import CameraSettings
from skyfuse.vocabulary import Sensor, Settings

LAST_EARLIER = 3


class Format1Settings(Settings):
    audio: SoundSettings
    thermal: CameraSettings
    visible: CameraSettings
    radar: RadarSettings

    def front_end(self, sensor: Sensor) -> FrontEnd:
        if sensor == "audio":
            return SoundFrontEnd(self.audio)
        if sensor == "radar":
            return RadarFrontEnd(self.radar)
        return CameraFrontEnd(getattr(self, sensor), daylight=sensor == "visible")


class Calibration(Settings):
    temperature: float = Field(gt=0)
    min_confidence: dict[Sensor, float]
    """Each sensor's threshold: how sure it must be that something flies."""


class EarlierInfo(ModelInfo):
    features: FeatureSettings | Format1Settings  # type: ignore[assignment]
    calibration: Calibration
    decision: DecisionSettings = Field(DecisionSettings(), exclude=True)

    @field_serializer("format_version")
    def _as_taught(self, version: int) -> int:
        """Only teaching writes such a file, and format 3 is format 2 with a lesson."""
        return LAST_EARLIER
