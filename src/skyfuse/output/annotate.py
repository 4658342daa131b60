"""A copy of a video with its tracks and segments drawn in."""

import subprocess
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from skyfuse.engine.results import Prediction, Progress
from skyfuse.output.palette import colour
from skyfuse.read import Video
from skyfuse.vocabulary import SkyfuseError

MAX_SIDE_PX = 1920
FONT = cv2.FONT_HERSHEY_SIMPLEX


def write_annotated(
    path: Path,
    video: Video,
    prediction: Prediction,
    boxes: np.ndarray,
    threads: int,
    progress: Progress,
) -> None:
    """Write H.264 in MP4, which browsers and phones play. `boxes` come from `frame_boxes`."""
    scale = min(MAX_SIDE_PX / max(video.width, video.height), 1.0)
    # Colour is stored at half size, so both sides must be even.
    width, height = (2 * max(round(side * scale / 2), 1) for side in (video.width, video.height))
    to_pixels = np.tile([width / video.width, height / video.height], 2)
    frame_numbers = boxes[:, 0].copy()
    options = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -framerate {video.fps} -i - "
        f"-filter_threads {threads} -threads {threads} -c:v libx264 -preset veryfast -crf 20 "
        "-pix_fmt yuv420p -colorspace bt709 -movflags +faststart -f mp4 -y"
    )
    command = [get_ffmpeg_exe(), *options.split(), f"file:{path}"]
    encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert encoder.stdin is not None
    try:
        # If the encoder has gone, its own message below says why.
        with suppress(BrokenPipeError):
            for number, frame in enumerate(video.colour_frames(video.fps, width, height)):
                first, last = np.searchsorted(frame_numbers, [number, number + 1])
                picture = frame.copy()
                for row in boxes[first:last]:
                    _draw_track(picture, prediction, int(row[1]), row[2:6] * to_pixels)
                _draw_segments(picture, prediction, number / video.fps)
                encoder.stdin.write(picture.data)
                progress(number / video.fps, prediction.duration_s)
    except BaseException:
        encoder.kill()
        raise
    finally:
        complaint = encoder.communicate()[1].decode(errors="replace").strip()
    if encoder.returncode:
        raise SkyfuseError(f"cannot write the annotated video: {complaint}")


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
