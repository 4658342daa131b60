"""From a camera's frames to the track encoder's inputs."""

from collections.abc import Iterator

import numpy as np

from skyfuse.read import Block, Placement, Video
from skyfuse.sensors.common.front_end import Camera
from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.format1.records import CameraSettings, TrackFeatures, TrackInputs
from skyfuse.sensors.video.contrast import unit_contrast
from skyfuse.sensors.video.memory import Memory
from skyfuse.sensors.video.settings import FPS

FAINTEST_GREY = 2.0


class CameraFrontEnd(Camera):
    kind, rate, features, inputs = "track", FPS, TrackFeatures, TrackInputs

    def __init__(self, settings: CameraSettings, daylight: bool) -> None:
        self.settings, self._daylight = settings, daylight
        self._memory = Memory()

    def read(self, source: Video) -> Iterator[Block]:
        return source.timed(FPS, self.settings.short_side)

    def placement(self, source: Video) -> Placement:
        return source.placement(self.settings.short_side)

    def describe(self, signal: np.ndarray) -> TrackFeatures:
        # OpenCV is slow to load, and sound does without.
        from skyfuse.sensors.format1.search import find_tracks

        return find_tracks(signal, self.settings)

    def normalize(self, span: Span, tracks: TrackFeatures) -> TrackInputs:
        if not len(tracks):
            return TrackInputs.zeros()
        sign = tracks.sign.astype(np.float32)
        context = tracks.context.reshape(-1, 16, 2, 16, 2).mean(axis=(2, 4), dtype=np.float32)
        moments = tracks.moments - tracks.moments.mean(axis=1, keepdims=True)
        clarity = [tracks.contrast, tracks.change, tracks.coverage, tracks.camera_speed]
        # Bright or dark is the object's own only in daylight; in thermal it is a display mode.
        daylight = np.full(len(tracks), self._daylight)
        return TrackInputs(
            crops=unit_contrast(tracks.crops, FAINTEST_GREY) * sign[:, None, None, None, None],
            context=unit_contrast(context, FAINTEST_GREY) * sign[:, None, None],
            series=np.concatenate([tracks.velocity, moments], axis=2),
            size=np.log(tracks.size),
            evidence=np.log1p(np.column_stack([*clarity, tracks.salience.clip(0)])),
            light=np.column_stack([daylight, daylight * sign]),
            history=self._memory.recall(span, tracks),
        ).astype(np.float32)
