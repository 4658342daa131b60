"""A copy of a video with its tracks and segments drawn in."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from skyfuse.engine.results import Prediction, Progress
from skyfuse.output.palette import colour
from skyfuse.read import Video

MAX_SIDE_PX = 1920
BT_601 = 6
"""FFmpeg's number for the matrix by which it turns RGB into YUV."""
FONT = cv2.FONT_HERSHEY_SIMPLEX


def write_annotated(
    video: Video,
    prediction: Prediction,
    boxes: np.ndarray,
    threads: int,
    progress: Progress,
    path: Path,
) -> None:
    """Write H.264 in MP4, which browsers and phones play. `boxes` come from `frame_boxes`."""
    scale = min(MAX_SIDE_PX / max(video.width, video.height), 1.0)
    # Colour is stored at half size, so both sides must be even.
    width, height = (2 * max(round(side * scale / 2), 1) for side in (video.width, video.height))
    to_pixels = np.tile([width / video.width, height / video.height], 2)
    frame_numbers = boxes[:, 0].copy()
    rate = Fraction(video.fps).limit_denominator(1001)
    with av.open(f"file:{path}", "w", "mp4", {"movflags": "+faststart"}) as file:
        stream = file.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.colorspace, stream.thread_count = BT_601, threads
        for time_s, (frame,) in video.timed_colour(video.fps, width, height):
            number, picture = round(time_s * video.fps), frame.copy()
            first, last = np.searchsorted(frame_numbers, [number, number + 1])
            for row in boxes[first:last]:
                _draw_track(picture, prediction, int(row[1]), row[2:6] * to_pixels)
            _draw_segments(picture, prediction, time_s)
            drawn = av.VideoFrame.from_ndarray(picture, "rgb24")
            drawn.pts, drawn.time_base = number, 1 / rate
            file.mux(stream.encode(drawn))
            progress(time_s, prediction.duration_s)
        file.mux(stream.encode())


def _draw_track(picture: np.ndarray, prediction: Prediction, number: int, box: np.ndarray) -> None:
    track = prediction.tracks[number]
    line = 1 + max(picture.shape) // 640
    # The line stays outside the box, or it would hide a speck.
    left, top = (round(value) - 2 * line for value in box[:2])
    right, bottom = (round(value) + 2 * line for value in box[:2] + box[2:])
    cv2.rectangle(picture, (left, top), (right, bottom), _rgb(track.label), line)
    text = f"{number + 1} {track.label} {track.confidence:.0%}"
    _draw_tag(picture, text, track.label, left, above=top, below=bottom)


def _draw_segments(picture: np.ndarray, prediction: Prediction, time_s: float) -> None:
    """Name what the event's sensors notice now: a drone may be heard and never seen."""
    bottom = 0
    for segment in prediction.segments:
        if segment.start_s <= time_s < segment.end_s:
            text = f"{segment.label} {segment.confidence:.0%}"
            bottom = _draw_tag(picture, text, segment.label, 0, above=0, below=bottom)


def _draw_tag(picture: np.ndarray, text: str, label: str, left: int, above: int, below: int) -> int:
    """Draw text on the class's colour, above one row or else below another. Returns its bottom."""
    size = max(0.4, max(picture.shape) / 1600)
    (width, height), descent = cv2.getTextSize(text, FONT, size, 1)
    width, height = width + 6, height + descent + 4
    left = max(min(left, picture.shape[1] - width), 0)
    bottom = above if above >= height else below + height
    cv2.rectangle(picture, (left, bottom - height), (left + width, bottom), _rgb(label), cv2.FILLED)
    origin = (left + 3, bottom - descent - 2)
    cv2.putText(picture, text, origin, FONT, size, (255, 255, 255), 1, cv2.LINE_AA)
    return bottom


def _rgb(label: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour(label)[1:]))
