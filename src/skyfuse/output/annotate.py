"""A copy of a video or a still with its tracks and segments drawn in."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from skyfuse.engine.results import Prediction, Progress
from skyfuse.output.drawing import draw_box, draw_tag, drawn_size
from skyfuse.output.film import open_film, picture_track, write_pictures
from skyfuse.read import Block, Still, Video


def write_annotated(
    video: Video,
    prediction: Prediction,
    boxes: np.ndarray,
    threads: int,
    progress: Progress,
    path: Path,
) -> None:
    """`boxes` come from `frame_boxes`."""
    size = drawn_size(video.width, video.height)
    to_pixels = np.tile(np.divide(size, (video.width, video.height)), 2)
    frame_numbers = boxes[:, 0].copy()

    def drawn() -> Iterator[Block]:
        for time_s, (frame,), *_ in video.timed_colour(video.fps, *size):
            number, picture = round(time_s * video.fps), frame.copy()
            first, last = np.searchsorted(frame_numbers, [number, number + 1])
            for row in boxes[first:last]:
                track = prediction.tracks[int(row[1])]
                text = f"{int(row[1]) + 1} {track.label} {track.confidence:.0%}"
                draw_box(picture, row[2:6] * to_pixels, track.label, text)
            _draw_segments(picture, prediction, time_s)
            yield Block(time_s, picture[None])
            progress(time_s, prediction.duration_s)

    if isinstance(video, Still):
        path.write_bytes(cv2.imencode(".jpg", next(drawn()).samples[0, ..., ::-1])[1].tobytes())
        return
    with open_film(path) as file:
        write_pictures(picture_track(file, video.fps, size, threads), drawn())


def _draw_segments(picture: np.ndarray, prediction: Prediction, time_s: float) -> None:
    """Name what the event's sensors notice now: a drone may be heard and never seen."""
    bottom = 0
    for segment in prediction.segments:
        if segment.start_s <= time_s < segment.end_s:
            text = f"{segment.label} {segment.confidence:.0%}"
            bottom = draw_tag(picture, text, segment.label, 0, above=0, below=bottom)
