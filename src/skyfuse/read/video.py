"""Video from a file or an array, streamed at the rate and size that the caller asks for."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skyfuse.read import limits
from skyfuse.read.bars import Area, picture_area
from skyfuse.read.blocks import Block
from skyfuse.read.camera import recognise
from skyfuse.read.decoding import Frames
from skyfuse.read.pixels import Pictures, Turn, eight_bits, sample, scaled, stored_luma
from skyfuse.read.stretch import Stretch, used_range
from skyfuse.vocabulary import RateOrigin, RecordingError, Sensor

_MIN_LONG_SIDE = 1.25
"""In short sides. What smaller pictures are enlarged to, where that is asked for."""
_EARLY_FRAMES = 0.4
"""How much too early a frame may be shown. Rounded time stamps would otherwise drop frames."""
_LONGEST_HOLD_S = 2.5
"""A longer wait for the next frame is a gap in the recording, and not a slow camera."""
_COLOUR_STEP = 6
"""One frame in so many is held as it was decoded, in case its colours are wanted."""
Convert = Callable[[Any], np.ndarray]


class Placement(NamedTuple):
    """displayed = (x, y) + working pixel * (scale_x, scale_y)"""

    x: float
    y: float
    scale_x: float
    scale_y: float

    def displayed(self, boxes: np.ndarray, width: int, height: int) -> np.ndarray:
        """Rows of (x, y, w, h) in working pixels, as they lie within the displayed picture."""
        places, sizes = boxes[:, :2], boxes[:, 2:]
        first, last = np.stack([places, places + sizes]) * self[2:] + self[:2]
        first = first.clip(0, (width - 1, height - 1))
        return np.hstack([first, np.maximum(np.minimum(last, (width, height)) - first, 1)])


UNMOVED = Placement(0, 0, 1, 1)


class Video(ABC):
    """`width` and `height` are as displayed: upright, with square pixels and any bars."""

    rate_origin: RateOrigin | None = None
    """Only for a bare stream, whose times all hang on its rate."""
    stills: deque[tuple[float, Any]] | None = None
    """If it is set, the frame of each whole second is added to it, for `in_colour`."""

    def __init__(self, pictures: Pictures, duration_s: float | None, sensor: Sensor | None) -> None:
        self.notes: list[str] = []
        self.duration_s, self.fps = duration_s, pictures.fps
        _, self.height, self._stored_width = pictures.luma.shape
        self.width = round(self._stored_width * pictures.pixel_aspect)
        limits.check_picture(self.width, self.height)
        self._area = area = picture_area(pictures.luma)
        luma, chroma = area.of(pictures.luma), pictures.chroma
        self._raw = luma.dtype != np.uint8 and _is_narrow(luma, chroma is not None)
        if chroma is not None:
            chroma = Area(*(side // 2 for side in area)).of(chroma)
        self.sensor: Sensor = sensor or ("thermal" if self._raw else recognise(luma, chroma))

    @property
    def rate(self) -> float:
        return self.fps

    def timed(self, fps: float, short_side: int, enlarge: bool = True) -> Iterator[Block]:
        """One grey uint8 picture each 1 / fps seconds, without bars, at the working size."""
        size, stretch = self._working_size(short_side, enlarge), Stretch()

        def grey(frame: Any) -> np.ndarray:
            picture = self._grey(frame, *size, whole=False)
            return stretch(picture) if self._raw else picture

        def colour(frame: Any) -> np.ndarray:
            x, y, *scale = self.placement(short_side, enlarge)
            left, top, *sides = np.rint(np.divide((x, y, self.width, self.height), scale * 2))
            whole = self.in_colour(
                frame, *np.maximum(sides, np.add(size, (left, top))).astype(int).tolist()
            )
            return whole[int(top) :, int(left) :][: size[1], : size[0]]

        return self._shown(fps, grey, colour)

    def frames(self, fps: float, short_side: int, enlarge: bool = True) -> Iterator[np.ndarray]:
        """The same pictures, with any gaps closed."""
        return (block.samples[0] for block in self.timed(fps, short_side, enlarge))

    def placement(self, short_side: int, enlarge: bool = True) -> Placement:
        """Where the pixels of `frames` lie in the displayed picture."""
        area, aspect = self._area, self.width / self._stored_width
        width, height = self._working_size(short_side, enlarge)
        return Placement(area.x * aspect, area.y, area.width * aspect / width, area.height / height)

    def timed_colour(self, fps: float, width: int, height: int) -> Iterator[Block]:
        """One RGB uint8 picture each, of all that is displayed."""
        stretch = Stretch()
        return self._shown(fps, lambda frame: self.in_colour(frame, width, height, stretch))

    def in_colour(
        self, frame: Any, width: int, height: int, stretch: Stretch | None = None
    ) -> np.ndarray:
        if not self._raw:
            return self._colour(frame, width, height)
        grey = (stretch or Stretch())(self._grey(frame, width, height, whole=True))
        return grey[..., None].repeat(3, axis=2)

    def colour_frames(self, fps: float, width: int, height: int) -> Iterator[np.ndarray]:
        return (block.samples[0] for block in self.timed_colour(fps, width, height))

    def _shown(
        self, fps: float, convert: Convert, colour: Convert | None = None
    ) -> Iterator[Block]:
        """The frame that is on show at each step. Only those are converted, and each once."""
        early_s, frame_s = _EARLY_FRAMES / max(fps, self.fps), min(1 / self.fps, _LONGEST_HOLD_S)
        held, held_s, step, count = None, 0.0, 0, 0

        def step_of(time_s: float) -> int:
            return math.ceil((time_s - early_s) * fps - 1e-9)

        def until(time_s: float) -> Iterator[Block]:
            nonlocal step, count
            if held is not None and (steps := range(step, step_of(time_s))):
                picture, step, count = convert(held)[None], steps.stop, count + len(steps)
                for each in steps:
                    if self.stills is not None and each % fps == 0:
                        self.stills.append((each / fps, held))
                    kept = partial(colour, held) if colour and each % _COLOUR_STEP == 0 else None
                    yield Block(each / fps, picture, [kept])

        for time_s, frame in self._frames():
            if time_s - held_s > _LONGEST_HOLD_S:
                yield from until(held_s + frame_s)
                step = step_of(time_s)
            yield from until(time_s)
            held, held_s = frame, time_s
        yield from until(held_s + frame_s)
        # Half a second may hold only seven frames.
        if (count + 1) / fps < limits.MIN_DURATION_S:
            limits.check_duration(count / fps)

    def _working_size(self, short_side: int, enlarge: bool) -> tuple[int, int]:
        sides = self._area.width * self.width / self._stored_width, self._area.height
        scale = max(
            enlarge * _MIN_LONG_SIDE * short_side / max(sides), min(short_side / min(sides), 1)
        )
        return max(round(sides[0] * scale), 1), max(round(sides[1] * scale), 1)

    @abstractmethod
    def _frames(self) -> Frames: ...

    @abstractmethod
    def _grey(self, frame: Any, width: int, height: int, whole: bool) -> np.ndarray:
        """Of 8 bits, or of 16 if they are raw counts; with its bars if `whole`."""

    @abstractmethod
    def _colour(self, frame: Any, width: int, height: int) -> np.ndarray: ...


def _is_narrow(luma: np.ndarray, colour: bool) -> bool:
    """Whether deep pictures are raw counts. An overcast sky in 10-bit colour is not."""
    low, high = used_range(luma[-1])
    return high - low < 2**16 / (32 if colour else 4)


class DecodedVideo(Video):
    def __init__(
        self,
        frames: Callable[[], Frames],
        first: Sequence[Any],
        fps: float,
        duration_s: float | None,
        pixel_aspect: float,
        sensor: Sensor | None,
    ) -> None:
        """`first` are a few early frames, by which the bars and the camera are known."""
        self._source, self._turn = frames, Turn.of(first[0])
        super().__init__(sample(first, self._turn, pixel_aspect, fps), duration_s, sensor)

    def _frames(self) -> Frames:
        return self._source()

    def _grey(self, frame: Any, width: int, height: int, whole: bool) -> np.ndarray:
        luma, limited = stored_luma(frame)
        luma = self._turn.upright(luma)
        if not whole:
            # In shares of the picture, since a stream may change its size part-way.
            shares = np.divide(luma.shape[::-1], (self._stored_width, self.height))
            luma = Area(*np.rint(np.tile(shares, 2) * self._area).astype(int)).of(luma)
        if self._raw:
            return _resize(luma, width, height)
        if luma.shape == (height, width):
            return eight_bits(luma, limited)
        return scaled(luma, width, height, limited)

    def _colour(self, frame: Any, width: int, height: int) -> np.ndarray:
        width, height = (height, width) if self._turn.transposed else (width, height)
        quality = "AREA" if height < frame.height else "BICUBIC"
        rgb = frame.reformat(width, height, "rgb24", interpolation=quality, threads=1)
        return self._turn.upright(rgb.to_ndarray())


class ArrayVideo(Video):
    def __init__(self, array: np.ndarray, fps: float, sensor: Sensor | None) -> None:
        if array.ndim == 4 and array.shape[3] == 1:
            array = array[..., 0]
        if array.ndim < 3 or array.shape[3:] not in ((), (3,)) or array.dtype.kind == "c":
            raise RecordingError(
                "video must be real numbers, [frames, height, width] or [frames, height, width, 3]"
            )
        limits.check_picture(array.shape[2], array.shape[1])
        limits.check_duration(len(array) / fps)
        self._array = array
        self._black, self._gain, self._dtype = _levels(array)
        luma = np.stack([self._luma(n) for n in sorted({0, len(array) // 2, len(array) - 1})])
        super().__init__(Pictures(luma, self._chroma(), 1.0, fps), len(array) / fps, sensor)

    def _chroma(self) -> np.ndarray | None:
        return None

    def _picture(self, index: int) -> np.ndarray:
        picture = self._array[index]
        if picture.dtype == self._dtype:
            return np.ascontiguousarray(picture)
        levels = np.nan_to_num((picture.astype(float) - self._black) * self._gain)
        return levels.round().clip(0, np.iinfo(self._dtype).max).astype(self._dtype, order="C")

    def _luma(self, index: int) -> np.ndarray:
        import cv2

        picture = self._picture(index)
        return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture

    def _frames(self) -> Frames:
        return ((index / self.fps, index) for index in range(len(self._array)))

    def _grey(self, frame: int, width: int, height: int, whole: bool) -> np.ndarray:
        luma = self._luma(frame)
        luma = _resize(luma if whole else self._area.of(luma), width, height)
        return luma if self._raw else eight_bits(luma, False)

    def _colour(self, frame: int, width: int, height: int) -> np.ndarray:
        picture = eight_bits(_resize(self._picture(frame), width, height), False)
        return picture if picture.ndim == 3 else picture[..., None].repeat(3, axis=2)


def _levels(array: np.ndarray) -> tuple[float, float, type[np.uint8] | type[np.uint16]]:
    """The black level and the gain that fit an array into 8 or 16 bits."""
    if array.dtype in (np.uint8, np.uint16):
        return 0, 1, array.dtype.type
    low, high = math.inf, -math.inf
    for picture in array:
        finite = picture[np.isfinite(picture)]
        if finite.size:
            low, high = min(low, float(finite.min())), max(high, float(finite.max()))
    if low >= 0 and high <= 1:
        return 0, 255, np.uint8
    if low >= 0 and high <= 255 and (array.dtype.kind != "f" or high - low > 64):
        return 0, 1, np.uint8
    # Temperatures or counts. A span of 13 bits is narrow, so each frame is then stretched.
    return low - (high - low), 2**13 / (high - low or 1), np.uint16


def _resize(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    import cv2

    if picture.shape[:2] == (height, width):
        return picture
    quality = cv2.INTER_AREA if height < len(picture) else cv2.INTER_CUBIC
    return cv2.resize(picture, (width, height), interpolation=quality)
