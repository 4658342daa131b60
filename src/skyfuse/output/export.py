"""The part of `--out` that reads recordings again, and so runs beside the prediction."""

import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skyfuse.engine.results import Prediction, Progress
from skyfuse.files import writing
from skyfuse.output.annotate import write_annotated
from skyfuse.output.formats import frame_boxes, write_audacity, write_mot
from skyfuse.output.spectrogram import Spectrogram, spectrogram
from skyfuse.read import Sound, Still, Video, open_recording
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

    def staged(index: int, ending: str, write: Callable[[Path], None]) -> StagedFile:
        path = staging / uuid.uuid4().hex
        try:
            with writing(staging.parent / f"{recordings[index].name}{ending}"):
                write(path)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return StagedFile(path, recordings[index], ending)

    rates = {rate.input: rate.hertz for rate in prediction.rates}
    opened = [open_recording(path, sensor, rates.get(n)) for n, path in enumerate(recordings)]
    videos = [
        (index, source, frame_boxes(prediction, index, source.fps, picture))
        for index, sources in enumerate(opened)
        for picture, source in enumerate(sources)
        if isinstance(source, Video)
    ]
    for index, _, boxes in videos:
        yield staged(index, ".mot.txt", partial(write_mot, boxes=boxes))
    for index, sources in enumerate(opened):
        if isinstance(sources[-1], Sound):
            yield staged(index, ".audacity.txt", partial(write_audacity, prediction=prediction))
    for sources in opened:
        for source in sources:
            if not isinstance(source, Video):
                yield spectrogram(source, prediction.duration_s, progress)
    for index, video, boxes in videos if annotate else ():
        write = partial(write_annotated, video, prediction, boxes, threads, progress)
        yield staged(
            index, ".annotated.jpg" if isinstance(video, Still) else ".annotated.mp4", write
        )
