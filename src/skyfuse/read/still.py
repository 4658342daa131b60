"""A still picture, upright as a viewer shows it. It is a video of one frame."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from skyfuse.read import limits
from skyfuse.read.blocks import Block
from skyfuse.read.video import ArrayVideo, Convert
from skyfuse.vocabulary import RecordingError, Sensor

STILL = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.S)
SHOWN_S = 2.0
"""Beside other recordings and in label tables, it stands for one window."""


class Still(ArrayVideo):
    def __init__(self, path: Path, sensor: Sensor | None) -> None:
        super().__init__(_decoded(path)[None], 1 / SHOWN_S, sensor)

    def _chroma(self) -> np.ndarray | None:
        import cv2

        if (picture := self._array[0]).ndim == 2:
            return None
        planes = cv2.cvtColor(np.ascontiguousarray(picture[::2, ::2]), cv2.COLOR_RGB2YCrCb)
        return planes.transpose(2, 0, 1)[None, :0:-1] - np.float32(128)

    def _shown(
        self, fps: float, convert: Convert, colour: Convert | None = None
    ) -> Iterator[Block]:
        if self.stills is not None:
            self.stills.append((0, 0))
        yield Block(0, convert(0)[None], [colour and (lambda: colour(0))], is_still=True)


def _decoded(path: Path) -> np.ndarray:
    """RGB of 8 bits, or grey of 16. What is transparent is white."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(path, formats=("JPEG", "PNG", "WEBP"))
        with image:
            limits.check_picture(*image.size)
            # A phone's JPEG may hold a depth map or a preview too.
            if getattr(image, "is_animated", False) and image.format != "MPO":
                raise RecordingError("an animation: convert it to a video, such as MP4")
            upright = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        most = limits.MAX_PIXELS // 10**6
        raise RecordingError(f"its picture is past the limit of {most} million pixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise RecordingError("a still picture that is cut off or damaged") from error
    if upright.mode.startswith("I"):
        return np.asarray(upright).astype(np.uint16)
    if upright.has_transparency_data:
        white = Image.new("RGBA", upright.size, "white")
        upright = Image.alpha_composite(white, upright.convert("RGBA"))
    return np.asarray(upright.convert("RGB"))
