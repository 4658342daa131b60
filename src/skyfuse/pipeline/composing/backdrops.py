"""The backdrops that scenes are composed on. A real one passes its fold on to its scenes."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import SIMULATED
from skyfuse.pipeline.corpus.outside import BACKDROP, read_outside
from skyfuse.pipeline.simulate.scenes.composition import find_sky
from skyfuse.read import Video, open_as_one
from skyfuse.sensors.video.settings import FPS
from skyfuse.vocabulary import BACKGROUND, CAMERAS, Sensor, SkyfuseError

LONGEST_S = 10
SHORT_SIDE_PX = 540


class Backdrop(NamedTuple):
    path: Path | None = None
    fold: int = SIMULATED
    recording: int = SIMULATED
    sensor: Sensor = "visible"

    def load(self) -> tuple[np.ndarray, np.ndarray]:
        """Grey frames, of which a photo has one, and where their sky is."""
        assert self.path
        if self.recording == SIMULATED:
            photo = cv2.imdecode(np.fromfile(self.path, np.uint8), cv2.IMREAD_GRAYSCALE)
            if photo is None:
                raise SkyfuseError(f"the backdrop {self.path} is not a picture")
            return photo[None], find_sky(photo)
        video = open_as_one(self.path, self.sensor)
        assert isinstance(video, Video)
        frames = video.frames(FPS, SHORT_SIDE_PX, enlarge=False)
        opening = np.stack(list(islice(frames, LONGEST_S * FPS)))
        return opening, find_sky(opening[len(opening) // 2])


def real_backdrops(manifest: pd.DataFrame, data: Path, with_photos: bool) -> list[Backdrop]:
    """The backdrop photos, and every video in which nothing flies."""
    photos = [each for each in read_outside(data) if each.use == BACKDROP and with_photos]
    empty = manifest[(manifest.label == BACKGROUND) & manifest.sensor.isin(CAMERAS)]
    return [
        *(Backdrop(data / "raw" / each.path, each.entry.fold or 0) for each in photos),
        *(Backdrop(data / row.path, row.fold, row.Index, row.sensor) for row in empty.itertuples()),
    ]
