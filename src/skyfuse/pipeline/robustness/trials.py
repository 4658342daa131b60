"""A fixed sample of test recordings, each with the model that never saw it."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory

from skyfuse.engine.graph import Graph
from skyfuse.engine.loading import load, load_info
from skyfuse.engine.verifier.network import required
from skyfuse.files import digest, file_digest
from skyfuse.pipeline.corpus.corpus import TEST, Corpus
from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.libraries import front_end_digest, versions
from skyfuse.pipeline.robustness.windows import Outcome, describe, judge
from skyfuse.pipeline.simulate.conditions import add_noise
from skyfuse.pipeline.verifier.on_demand import OnDemand
from skyfuse.read import Source, Video, from_array, open_as_one
from skyfuse.read.decoding import limit_threads
from skyfuse.sensors.common.front_end import Camera, FrontEnd
from skyfuse.vocabulary import BACKGROUND, CAMERAS, Sensor

CLEAN = "clean"
SOUNDS_OVER_CLIPS = 5
"""Sound and radar cost so little that the sample holds more of them."""
CODE = (
    "engine/graph.py",
    "pipeline/extraction/empty.py",
    "pipeline/robustness/*.py",
    "pipeline/simulate/conditions.py",
    "pipeline/simulate/video.py",
)
_runtime = cache(load)
_graph = cache(lambda path: Graph(path.read_bytes()))
Alteration = Callable[[np.random.Generator], np.ndarray]


class Folders(NamedTuple):
    data: Path
    models: Path
    backbone: Path
    cache: Path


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
    folders: Folders
    key: str
    """Of its recordings and boxes, and of the code, settings and backbone that describe them."""

    @property
    def front_end(self) -> FrontEnd:
        return _runtime(self.model).info.features.front_end(self.sensor)

    def opening(self, path: Path | None = None) -> np.ndarray:
        """The first seconds of this recording or another, as the front end reads them."""
        limit_threads(1)
        blocks, wanted = [], round(self.seconds * self.front_end.rate)
        for _, block, *_ in self.front_end.read(open_as_one(path or self.path, self.sensor)):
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

    def under_noise(self, snr_db: float, _: np.random.Generator) -> np.ndarray:
        return add_noise(self.opening(), self.opening(self.everyday), snr_db)

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *name.encode()])

    def predict(self, name: str, alter: Alteration, rate: float | None = None) -> Outcome:
        """The answer for the version that `alter` makes. The cache knows it by `name`."""

        @cache
        def make() -> Source:
            return from_array(alter(self.rng(name)), rate or self.front_end.rate, self.sensor)

        if pin := _runtime(self.model).info.verifier:
            required(pin)
        memory = Memory(self.folders.cache / "robustness", verbose=0)
        cached = memory.cache(describe, ignore=["make", "front_end", "backbone"])
        found = cached(digest(self.key, name), make, self.front_end, _graph(self.folders.backbone))
        return judge(_runtime(self.model), self.sensor, found, OnDemand(make, self.front_end))


def sample(corpus: Corpus, folders: Folders, per_class: int, seconds: float) -> Iterator[Trial]:
    data, models, backbone, _ = folders = Folders(*(each.absolute() for each in folders))
    # The opening of a recording that has spans may show nothing.
    partial = set(corpus.labels.recording[corpus.labels.end_s.notna()])
    model_of = {
        recording: models / f"{model}.onnx"
        for model in corpus.tested_models
        for recording in corpus.recordings(model, TEST)
        if recording not in partial and not corpus.manifest.still[recording]
    }
    # By a hash of their names: a sample that no one has picked, and the same in any file format.
    tested = without_outside(corpus.manifest.loc[list(model_of)])
    tested = tested.assign(lot=tested.recording.map(digest)).sort_values("lot")
    everyday = tested[(tested.sensor == "audio") & (tested.label == BACKGROUND)]
    boxes = boxes_by_recording(corpus.labels)
    info = load_info(models / f"{corpus.tested_models[0]}.onnx")
    for (sensor, label), rows in tested.groupby(["sensor", "label"]):
        maker = front_end_digest(sensor, info.features, *CODE), seconds
        seen_by = (file_digest(backbone), versions("onnxruntime")) if sensor in CAMERAS else None
        count = per_class * (1 if sensor in CAMERAS else SOUNDS_OVER_CLIPS)
        for each in rows.head(count).itertuples():
            others = everyday[(everyday.fold == each.fold) & (everyday.lot != each.lot)]
            seed = int(each.lot[:8], 16)
            other = others.iloc[seed % len(others)] if len(others) else None
            model, annotated = model_of[each.Index], boxes.get(each.Index)
            marks = None if annotated is None else annotated[["start_s", *BOX]].to_numpy().tolist()
            noise = None if other is None or sensor != "audio" else other.sha256
            key = digest(maker, seen_by, each.sha256, noise, marks, seed)
            given = model, None if other is None else data / other.path, annotated, seconds, seed
            yield Trial(data / each.path, sensor, label, *given, folders, key)
