"""The front end of each sensor, and the settings for them that a model file carries."""

from skyfuse.sensors.front_end import FrontEnd, Kind
from skyfuse.sensors.radar.features import RadarFrontEnd, RadarSettings
from skyfuse.sensors.sound.features import SoundFrontEnd, SoundSettings
from skyfuse.sensors.video.front_end import CameraFrontEnd
from skyfuse.sensors.video.settings import CameraSettings
from skyfuse.vocabulary import Sensor, Settings

FRONT_ENDS: dict[Sensor, type[FrontEnd]] = {
    "thermal": CameraFrontEnd,
    "visible": CameraFrontEnd,
    "audio": SoundFrontEnd,
    "radar": RadarFrontEnd,
}
KINDS: dict[Sensor, Kind] = {sensor: each.kind for sensor, each in FRONT_ENDS.items()}
INPUTS = {each.kind: each.inputs for each in FRONT_ENDS.values()}


class FeatureSettings(Settings):
    audio: SoundSettings = SoundSettings()
    thermal: CameraSettings = CameraSettings(short_side=256)
    visible: CameraSettings = CameraSettings(short_side=512)
    radar: RadarSettings = RadarSettings()

    def front_end(self, sensor: Sensor) -> FrontEnd:
        if sensor == "audio":
            return SoundFrontEnd(self.audio)
        if sensor == "radar":
            return RadarFrontEnd(self.radar)
        return CameraFrontEnd(getattr(self, sensor), daylight=sensor == "visible")
