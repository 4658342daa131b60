"""Video from a file or an array, streamed at the rate and size that the caller asks for."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skyfuse.read import limits
from skyfuse.read.bars import Area, picture_area
from skyfuse.read.camera import recognise
from skyfuse.read.media import Media, Pictures
from skyfuse.read.stretch import stretch, used_range
from skyfuse.vocabulary import RecordingError, Sensor

_MIN_LONG_SIDE = 1.25
"""In short sides. What smaller pictures are enlarged to, where that is asked for."""
_EARLY_FRAMES = 0.4
"""How much too early a frame may be shown. Rounded time stamps would otherwise drop frames."""


class Placement(NamedTuple):
    """displayed = (x, y) + working pixel * (scale_x, scale_y)"""

    x: float
    y: float
    scale_x: float
    scale_y: float


class Video(ABC):
    """`width` and `height` are as displayed: upright, with square pixels and any bars."""

    def __init__(self, pictures: Pictures, duration_s: float | None, sensor: Sensor | None) -> None:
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

    def frames(self, fps: float, short_side: int, enlarge: bool = True) -> Iterator[np.ndarray]:
        """Grey uint8 pictures without bars, at the working size. Frame i shows time i / fps."""
        frames = self._grey(fps, *self._working_size(short_side, enlarge))
        return stretch(frames) if self._raw else frames

    def placement(self, short_side: int, enlarge: bool = True) -> Placement:
        """Where the pixels of `frames` lie in the displayed picture."""
        area, aspect = self._area, self.width / self._stored_width
        width, height = self._working_size(short_side, enlarge)
        return Placement(area.x * aspect, area.y, area.width * aspect / width, area.height / height)

    def colour_frames(self, fps: float, width: int, height: int) -> Iterator[np.ndarray]:
        """RGB uint8 pictures of all that is displayed. Frame i shows time i / fps."""
        if self._raw:
            grey = stretch(self._grey(fps, width, height, whole=True))
            return (np.repeat(frame[..., None], 3, axis=2) for frame in grey)
        return self._colour(fps, width, height)

    def _working_size(self, short_side: int, enlarge: bool) -> tuple[int, int]:
        sides = self._area.width * self.width / self._stored_width, self._area.height
        scale = max(
            enlarge * _MIN_LONG_SIDE * short_side / max(sides), min(short_side / min(sides), 1)
        )
        return max(round(sides[0] * scale), 1), max(round(sides[1] * scale), 1)

    @abstractmethod
    def _grey(
        self, fps: float, width: int, height: int, whole: bool = False
    ) -> Iterator[np.ndarray]:
        """8-bit frames, or 16-bit ones if they are raw counts; with their bars if `whole`."""

    @abstractmethod
    def _colour(self, fps: float, width: int, height: int) -> Iterator[np.ndarray]: ...


def _is_narrow(luma: np.ndarray, colour: bool) -> bool:
    """Whether deep pictures are raw counts. An overcast sky in 10-bit colour is not."""
    low, high = used_range(luma[-1])
    return high - low < 2**16 / (32 if colour else 4)


class DecodedVideo(Video):
    def __init__(self, media: Media, pictures: Pictures, sensor: Sensor | None) -> None:
        super().__init__(pictures, media.duration_s, sensor)
        self._media = media

    def _grey(
        self, fps: float, width: int, height: int, whole: bool = False
    ) -> Iterator[np.ndarray]:
        area, stored = self._area, (self._stored_width, self.height)
        crop = ""
        if not whole and area[2:] != stored:
            # In shares of the picture, since a stream may change its size part-way.
            across, down = f"*iw/{stored[0]}", f"*ih/{stored[1]}"
            crop = f"crop={area.width}{across}:{area.height}{down}:{area.x}{across}:{area.y}{down}"
            crop += ":exact=1,"
        pixels, dtype = ("gray16le", "<u2") if self._raw else ("gray", "u1")
        return self._decode(fps, crop, pixels, np.dtype((dtype, (height, width))))

    def _colour(self, fps: float, width: int, height: int) -> Iterator[np.ndarray]:
        return self._decode(fps, "", "rgb24", np.dtype(("u1", (height, width, 3))))

    def _decode(self, fps: float, crop: str, pixels: str, frame: np.dtype) -> Iterator[np.ndarray]:
        height, width = frame.shape[:2]
        early_s = _EARLY_FRAMES / max(fps, self.fps)
        quality = "area" if height < self._area.height else "bicubic"
        # Frames are dropped first, so that only those in use are scaled.
        filters = (
            f"settb=AVTB,setpts=PTS-{early_s:.6f}/TB,fps={fps:.9f}:start_time=0:round=up,{crop}"
            f"scale={width}:{height}:flags={quality}:out_range=full:sws_dither=none,format={pixels}"
        )
        count = 0
        options = ["-vf", filters, "-fps_mode", "vfr", "-f", "rawvideo"]
        with self._media.decoder("V", options) as decoder:
            while len(data := decoder.array(frame.itemsize)) == frame.itemsize:
                count += 1
                yield data.view(frame.base).reshape(frame.shape)
            self._media.check_end(decoder, count / fps)
        limits.check_duration(count / fps)


class ArrayVideo(Video):
    def __init__(self, array: np.ndarray, fps: float, sensor: Sensor) -> None:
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
        luma = np.stack([self._luma(index) for index in (0, len(array) // 2, -1)])
        super().__init__(Pictures(luma, None, 1.0, fps), len(array) / fps, sensor)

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

    def _indices(self, fps: float) -> list[int]:
        early = _EARLY_FRAMES * min(self.fps / fps, 1)
        count = math.ceil((len(self._array) - early) * fps / self.fps)
        return [int(frame * self.fps / fps + early) for frame in range(count)]

    def _grey(
        self, fps: float, width: int, height: int, whole: bool = False
    ) -> Iterator[np.ndarray]:
        for index in self._indices(fps):
            luma = self._luma(index)
            frame = _resize(luma if whole else self._area.of(luma), width, height)
            yield frame if self._raw else _eight_bits(frame)

    def _colour(self, fps: float, width: int, height: int) -> Iterator[np.ndarray]:
        for index in self._indices(fps):
            frame = _eight_bits(_resize(self._picture(index), width, height))
            yield frame if frame.ndim == 3 else np.repeat(frame[..., None], 3, axis=2)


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

    quality = cv2.INTER_AREA if height < len(picture) else cv2.INTER_CUBIC
    return cv2.resize(picture, (width, height), interpolation=quality)


def _eight_bits(picture: np.ndarray) -> np.ndarray:
    return picture if picture.dtype == np.uint8 else (picture >> 8).astype(np.uint8)
