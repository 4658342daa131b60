"""The part of `--out` that reads recordings again, and so runs beside the prediction."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skyfuse.engine.results import Prediction, Progress
from skyfuse.output.annotate import write_annotated
from skyfuse.output.formats import frame_boxes, write_audacity, write_mot
from skyfuse.output.spectrogram import Spectrogram, spectrogram
from skyfuse.read import Sound, Video, open_recording
from skyfuse.vocabulary import Sensor


class StagedFile(NamedTuple):
    """A finished file that waits for its name in the output folder."""

    path: Path
    recording: Path
    ending: str


def export_event(
    staging: Path,
    sensor: Sensor | None,
    annotate: bool,
    threads: int,
    prediction: Prediction,
    recordings: list[Path],
    progress: Progress,
) -> Iterator[StagedFile | Spectrogram]:
    """Yield each part once it is whole. The quick ones come first, so Ctrl-C loses the least."""

    def stage(index: int, ending: str) -> StagedFile:
        return StagedFile(staging / uuid.uuid4().hex, recordings[index], ending)

    rates = {rate.input: rate.hertz for rate in prediction.rates}
    sources = [
        (index, source)
        for index, recording in enumerate(recordings)
        for source in open_recording(recording, sensor, rates.get(index))
    ]
    for index, source in sources:
        if isinstance(source, Video):
            file = stage(index, ".mot.txt")
            write_mot(file.path, frame_boxes(prediction, index, source.fps))
            yield file
        elif isinstance(source, Sound):
            file = stage(index, ".audacity.txt")
            write_audacity(file.path, prediction)
            yield file
    for _, source in sources:
        if not isinstance(source, Video):
            yield spectrogram(source, prediction.duration_s, progress)
    for index, source in sources:
        if annotate and isinstance(source, Video):
            file = stage(index, ".annotated.mp4")
            boxes = frame_boxes(prediction, index, source.fps)
            write_annotated(file.path, source, prediction, boxes, threads, progress)
            yield file
