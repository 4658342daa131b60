"""The inputs of format 1's track encoder, from today's tracks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from skyfuse.read import Block, Placement, Video
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span, Window
from skyfuse.sensors.video import front_end
from skyfuse.sensors.video.contrast import unit_contrast
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import (
    CROP_OVER_TARGET,
    CROP_PX,
    CROPS,
    FPS,
    KEY_STEP,
    KEYS,
    SMALLEST_CROP_PX,
    STEPS,
)

CONTEXT_OVER_CROP = 4


@dataclass(frozen=True, eq=False)
class Features(TrackFeatures):
    context: Annotated[np.ndarray, CROP_PX // 2, CROP_PX // 2]


@dataclass(frozen=True, eq=False)
class Inputs(Rows):
    crops: Annotated[np.ndarray, CROPS, 2, CROP_PX, CROP_PX]
    context: Annotated[np.ndarray, CROP_PX // 2, CROP_PX // 2]
    series: Annotated[np.ndarray, STEPS, 7]
    size: Annotated[np.ndarray, 2]
    evidence: Annotated[np.ndarray, 5]
    light: Annotated[np.ndarray, 2]
    history: Annotated[np.ndarray, 6]
    place: Annotated[np.ndarray, KEYS, 4]
    track: np.ndarray


class CameraFrontEnd(front_end.CameraFrontEnd):
    """It scales every picture to one size, and takes only a window's best tracks."""

    seeks_large = False
    """It never learnt from large detections, and walls and hills would take those few places."""

    def read(self, source: Video) -> Iterator[Block]:
        return source.timed(FPS, self.settings.short_side)

    def placement(self, source: Video) -> Placement:
        return source.placement(self.settings.short_side)

    def measure(self, window: Window) -> Features:
        from skyfuse.sensors.video.patches import cut

        tracks, frames = super().measure(window), window.signal()
        context = np.zeros((len(tracks), CROP_PX, CROP_PX), np.float32)
        for row, boxes in enumerate(tracks.boxes):
            key = (seen := np.flatnonzero(np.isfinite(boxes[:, 0])))[len(seen) // 2]
            side = max(SMALLEST_CROP_PX, CROP_OVER_TARGET * tracks.size[row].max())
            frame, centre = (
                frames[min(key * KEY_STEP, len(frames) - 1)],
                boxes[key, :2] + boxes[key, 2:] / 2,
            )
            context[row] = cut(frame, centre - 0.5, CONTEXT_OVER_CROP * float(side), CROP_PX)
        halved = context.reshape(-1, CROP_PX // 2, 2, CROP_PX // 2, 2).mean(axis=(2, 4))
        return Features(**tracks.arrays(), context=halved)

    def normalize(self, span: Span, tracks: Features) -> Inputs:  # type: ignore[override]
        if not len(tracks):
            return Inputs.zeros()
        sign, faintest = tracks.sign.astype(np.float32), front_end.FAINTEST_GREY
        moments = tracks.moments - tracks.moments.mean(axis=1, keepdims=True)
        clarity = [tracks.contrast, tracks.change, tracks.coverage, tracks.camera_speed]
        return Inputs(
            crops=unit_contrast(tracks.crops, faintest) * sign[:, None, None, None, None],
            context=unit_contrast(tracks.context, faintest) * sign[:, None, None],
            series=np.concatenate([tracks.velocity, moments], axis=2),
            size=np.log(tracks.size),
            evidence=np.log1p(np.column_stack([*clarity, tracks.salience.clip(0)])),
            light=np.column_stack([tracks.daylight, tracks.daylight * sign]),
            history=self._history.recall(span, tracks),
            place=tracks.boxes,
            track=tracks.track,
        )
