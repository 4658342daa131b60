"""A fixed sample of test recordings, each with the model that never saw it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.engine.model import Model
from skyfuse.engine.results import Prediction
from skyfuse.files import digest
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.splits import TEST
from skyfuse.read import Video, open_as_one
from skyfuse.read.decoding import limit_threads
from skyfuse.sensors.front_end import Camera, FrontEnd
from skyfuse.vocabulary import BACKGROUND, CAMERAS, Sensor

SOUNDS_OVER_CLIPS = 5
"""Sound and radar cost so little that the sample holds more of them."""
_model = cache(Model)


class Trial(NamedTuple):
    path: Path
    sensor: Sensor
    label: str
    model: Path
    everyday: Path | None
    """Another background sound of the same test fold."""
    annotated: pd.DataFrame | None
    seconds: float
    seed: int

    @property
    def front_end(self) -> FrontEnd:
        return _model(self.model).runtime.info.features.front_end(self.sensor)

    def opening(self, path: Path | None = None) -> np.ndarray:
        """The first seconds of this recording or another, as the front end reads them."""
        limit_threads(1)
        blocks, wanted = [], round(self.seconds * self.front_end.rate)
        for _, block in self.front_end.read(open_as_one(path or self.path, self.sensor)):
            blocks.append(block[:wanted])
            if (wanted := wanted - len(block)) <= 0:
                break
        samples = np.concatenate(blocks)
        return np.degrees(samples) if self.sensor == "radar" else samples

    def boxes(self, frames: int) -> np.ndarray:
        """The annotated box in each frame of the opening, or NaN."""
        video, camera = open_as_one(self.path, self.sensor), self.front_end
        assert isinstance(video, Video) and isinstance(camera, Camera)
        if self.annotated is None:
            return np.full((frames, 4), np.nan)
        late = np.abs(self.annotated.start_s.to_numpy() * camera.rate - np.arange(frames)[:, None])
        x, y, *scale = camera.placement(video)
        boxes = (self.annotated[BOX].to_numpy()[late.argmin(axis=1)] - (x, y, 0, 0)) / (scale * 2)
        return np.where(late.min(axis=1, keepdims=True) < 1, boxes, np.nan)

    def predict(self, samples: np.ndarray, rate: float | None = None) -> Prediction:
        rate = rate or self.front_end.rate
        return _model(self.model).predict(samples, sensor=self.sensor, rate=rate)


def sample(
    corpus: Corpus, data: Path, models: Path, per_class: int, seconds: float
) -> Iterator[Trial]:
    models, data = models.absolute(), data.absolute()
    # The opening of a recording that has spans may show nothing.
    partial = set(corpus.labels.recording[corpus.labels.end_s.notna()])
    model_of = {
        recording: models / f"{model}.onnx"
        for model in corpus.tested_models
        for recording in corpus.recordings(model, TEST)
        if recording not in partial
    }
    # By a hash of their names: a sample that no one has picked, and the same in any file format.
    tested = without_outside(corpus.manifest.loc[list(model_of)])
    tested = tested.assign(lot=tested.recording.map(digest)).sort_values("lot")
    everyday = tested[(tested.sensor == "audio") & (tested.label == BACKGROUND)]
    boxes = boxes_by_recording(corpus.labels)
    for (sensor, label), rows in tested.groupby(["sensor", "label"]):
        count = per_class * (1 if sensor in CAMERAS else SOUNDS_OVER_CLIPS)
        for each in rows.head(count).itertuples():
            others = everyday.path[(everyday.fold == each.fold) & (everyday.lot != each.lot)]
            seed = int(each.lot[:8], 16)
            other = data / others.iloc[seed % len(others)] if len(others) else None
            model, annotated = model_of[each.Index], boxes.get(each.Index)
            yield Trial(data / each.path, sensor, label, model, other, annotated, seconds, seed)
