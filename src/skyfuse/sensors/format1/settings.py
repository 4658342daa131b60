"""The settings that a model file of format 1 carries."""

from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.format1.camera import CameraFrontEnd
from skyfuse.sensors.format1.radar import RadarFrontEnd, RadarSettings
from skyfuse.sensors.format1.records import CameraSettings
from skyfuse.sensors.format1.sound import SoundFrontEnd, SoundSettings
from skyfuse.vocabulary import Sensor, Settings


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
