"""From a camera's frames to the track encoder's inputs. Thermal and visible take the same path."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from skyfuse.read import Block, Placement, Video
from skyfuse.sensors.common.front_end import Camera
from skyfuse.sensors.common.windows import WINDOW_S, Span, Window
from skyfuse.sensors.video.contrast import unit_contrast
from skyfuse.sensors.video.history import History
from skyfuse.sensors.video.neighbours import Neighbours
from skyfuse.sensors.video.records import PicturedTracks, TrackFeatures, TrackInputs
from skyfuse.sensors.video.settings import (
    CROP_OVER_TARGET,
    CROP_PX,
    FPS,
    SMALLEST_CROP_PX,
    CameraSettings,
)

if TYPE_CHECKING:
    from skyfuse.sensors.video.search import Search

FAINTEST_GREY = 2.0
USUAL_PX, SMALLEST_PX = 12, 8
"""Speeds are those of an object of the usual size, so that lens and sensor do not matter."""


class CameraFrontEnd(Camera):
    kind, rate, features, inputs = "track", FPS, TrackFeatures, TrackInputs
    seeks_large = True

    def __init__(self, settings: CameraSettings, daylight: bool = False) -> None:
        self.settings, self.daylight = settings, daylight
        self._history, self._neighbours = History(), Neighbours()

    @cached_property
    def _search(self) -> "Search":
        # OpenCV is slow to load, and sound does without.
        from skyfuse.sensors.video.search import Search

        return Search(self.settings, self.daylight, self.seeks_large)

    def afresh(self) -> "CameraFrontEnd":
        """For another stream of the same camera."""
        return type(self)(self.settings, self.daylight)

    def read(self, source: Video) -> Iterator[Block]:
        return source.timed(FPS, self.settings.short_side, enlarge=False)

    def placement(self, source: Video) -> Placement:
        return source.placement(self.settings.short_side, enlarge=False)

    def measure(self, window: Window) -> TrackFeatures:
        return self._search.add(window.span, window.frames())

    def describe(self, signal: np.ndarray) -> TrackFeatures:
        return self.afresh().measure(Window(Span(0, WINDOW_S, 0, still=len(signal) == 1), [signal]))

    def normalize(self, span: Span, tracks: TrackFeatures) -> PicturedTracks:
        if not len(tracks):
            return PicturedTracks.zeros()
        # In thermal, bright or dark is a display mode. So all pictures are given the same sign.
        sign = tracks.sign.astype(np.float32)[:, None, None, None]
        lens = USUAL_PX / tracks.size.max(axis=1, keepdims=True).clip(SMALLEST_PX)
        moments = tracks.moments - tracks.moments.mean(axis=1, keepdims=True)
        history = self._history.recall(span, tracks)
        history[:, 1:5] *= lens
        clarity = [
            tracks.contrast,
            tracks.change,
            tracks.coverage,
            tracks.camera_speed * lens[:, 0],
        ]
        clarity += [tracks.salience.clip(0), tracks.isolated, *_sharpness(tracks), tracks.pace]
        return PicturedTracks(
            crops=unit_contrast(tracks.crops, FAINTEST_GREY) * sign[..., None],
            pictures=127.5 - sign * (tracks.pictures - np.float32(127.5)),
            series=np.concatenate([tracks.velocity * lens[..., None], moments], axis=2),
            size=np.log(tracks.size),
            evidence=np.log1p(np.column_stack(clarity)),
            history=history,
            neighbours=self._neighbours.of(span, tracks),
            light=np.column_stack([tracks.daylight, tracks.daylight * tracks.sign]),
            life=np.column_stack([tracks.age_s, tracks.travel]),
            place=tracks.boxes,
            track=tracks.track,
        )


def _sharpness(tracks: TrackFeatures) -> tuple[np.ndarray, np.ndarray]:
    """Its peak in grey levels, and its spread in pixels. No lens is as sharp as a bad pixel."""
    usual = tracks.moments.mean(axis=1)
    side = np.maximum(SMALLEST_CROP_PX, CROP_OVER_TARGET * tracks.size.max(axis=1))
    return np.exp(usual[:, 1]), np.exp(usual[:, 2:4].mean(axis=1)) * side / CROP_PX
