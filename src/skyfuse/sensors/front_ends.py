"""The front end of each sensor, and the settings for them that a model file carries."""

from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.radar.features import RadarFrontEnd, RadarSettings
from skyfuse.sensors.sound.features import SoundFrontEnd, SoundSettings
from skyfuse.sensors.video.front_end import CameraFrontEnd
from skyfuse.sensors.video.settings import CameraSettings
from skyfuse.vocabulary import CAMERAS, Kind, Sensor, Settings

FRONT_ENDS: dict[Sensor, type[FrontEnd]] = {
    "thermal": CameraFrontEnd,
    "visible": CameraFrontEnd,
    "audio": SoundFrontEnd,
    "radar": RadarFrontEnd,
}
KINDS: dict[Sensor, Kind] = {sensor: each.kind for sensor, each in FRONT_ENDS.items()}
SENSOR_OF = {kind: sensor for sensor, kind in KINDS.items()}
"""One that gives each kind of row."""
INPUTS = {each.kind: each.inputs for each in FRONT_ENDS.values()}


class FeatureSettings(Settings):
    audio: SoundSettings = SoundSettings()
    camera: CameraSettings = CameraSettings()
    radar: RadarSettings = RadarSettings()

    def of(self, sensor: Sensor) -> Settings:
        return self.camera if sensor in CAMERAS else getattr(self, sensor)

    def front_end(self, sensor: Sensor) -> FrontEnd:
        if sensor == "audio":
            return SoundFrontEnd(self.audio)
        if sensor == "radar":
            return RadarFrontEnd(self.radar)
        return CameraFrontEnd(self.camera, daylight=sensor == "visible")
