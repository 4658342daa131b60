"""Turns decoded frames into upright arrays of grey levels or of colour."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_PLANAR = re.compile(r"(?:yuv[ja]?4\d\dp|nv12|gray)(?:(\d+)le)?")
_LIMITED_RANGE, _FULL_RANGE = 1, 2
_BLACK, _WHITE, _COLOURFUL = 16, 235, 224


class Pictures(NamedTuple):
    """A few early pictures of a video, upright."""

    luma: np.ndarray
    """[pictures, height, width], of 8 bits in full range, or of 16 as they were stored."""
    chroma: np.ndarray | None
    """[pictures, 2, height / 2, width / 2], less 128, if the file can hold colour."""
    pixel_aspect: float
    fps: float


class Turn(NamedTuple):
    """How a player sets a stored picture upright."""

    transposed: bool = False
    mirrored: bool = False
    flipped: bool = False

    @classmethod
    def of(cls, frame: Any) -> "Turn":
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls()
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def upright(self, picture: np.ndarray) -> np.ndarray:
        import cv2

        picture = cv2.transpose(picture) if self.transposed else picture
        if self.mirrored or self.flipped:
            return cv2.flip(picture, -1 if self.mirrored and self.flipped else int(self.mirrored))
        return picture


def stored_luma(frame: Any) -> tuple[np.ndarray, bool]:
    """Of 8 or 16 bits, perhaps in the frame's own memory; and whether its black is 16."""
    import cv2

    form = frame.format
    deep = form.components[0].bits > 8
    if form.is_rgb or form.has_palette:
        rgb = frame.to_ndarray(format="rgb48le" if deep else "rgb24")
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), False
    if not (planar := _PLANAR.fullmatch(form.name)):
        plain = "gray" if len(form.components) < 3 else "yuv420p"
        return stored_luma(frame.reformat(format=plain + "16le" * deep))
    luma = _plane(frame.planes[0], "<u2" if deep else "u1")
    return luma << 16 - int(planar[1]) if deep else luma, _is_limited(frame)


def eight_bits(luma: np.ndarray, limited: bool) -> np.ndarray:
    """A new array, from 0 to 255."""
    import cv2

    gain, black = (255 / (_WHITE - _BLACK), _BLACK) if limited else (1.0, 0)
    unit = 1 if luma.dtype == np.uint8 else 256 if limited else 257
    return cv2.addWeighted(luma, gain / unit, luma, 0, -black * gain, dtype=cv2.CV_8U)


def scaled(luma: np.ndarray, width: int, height: int, limited: bool) -> np.ndarray:
    """As `eight_bits`, at another size. Models of format 1 were trained on FFmpeg's own scaling."""
    from av import VideoFrame

    frame = VideoFrame(luma.shape[1], len(luma), "yuv420p" + "16le" * (luma.itemsize > 1))
    _plane(frame.planes[0], luma.dtype.str)[:] = luma
    frame.color_range = own_range = _LIMITED_RANGE if limited else _FULL_RANGE
    quality = "AREA" if height < len(luma) else "BICUBIC"
    ranges = {"src_color_range": own_range, "dst_color_range": _FULL_RANGE, "threads": 1}
    grey = frame.reformat(width, height, "gray", interpolation=quality, **ranges)
    return _plane(grey.planes[0], "u1").copy()


def sample(frames: Sequence[Any], turn: Turn, pixel_aspect: float, fps: float) -> Pictures:
    """Of those frames that are like the first."""
    forms = [(each.width, each.height, each.format.name) for each in frames]
    frames = [each for each, form in zip(frames, forms, strict=True) if form == forms[0]]
    lumas = [stored_luma(frame) for frame in frames]
    luma = [own if own.itemsize > 1 else eight_bits(own, limited) for own, limited in lumas]
    chroma = None
    if len(frames[0].format.components) > 2 or frames[0].format.has_palette:
        chroma = np.array([[turn.upright(each) for each in _chroma(frame)] for frame in frames])
    aspect = 1 / pixel_aspect if turn.transposed else pixel_aspect
    return Pictures(np.stack([turn.upright(each) for each in luma]), chroma, aspect, fps)


def _chroma(frame: Any) -> list[np.ndarray]:
    if frame.format.name not in ("yuv420p", "yuvj420p"):
        frame = frame.reformat(format="yuv420p")
    gain = np.float32(255 / _COLOURFUL if _is_limited(frame) else 1)
    return [(_plane(each, "u1") - np.float32(128)) * gain for each in frame.planes[1:]]


def _is_limited(frame: Any) -> bool:
    return frame.color_range != _FULL_RANGE and not frame.format.name.startswith(("gray", "yuvj"))


def _plane(plane: Any, dtype: str) -> np.ndarray:
    rows = np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]
    return rows[::-1] if plane.line_size < 0 else rows
