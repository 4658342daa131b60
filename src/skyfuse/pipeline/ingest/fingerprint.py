"""Finds a moment that two recordings share, wherever each was cut and however it was encoded.

A fingerprint has a row for each instant. Two recordings share a moment if their rows correlate
over about a second.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skyfuse.read import Sound, Video, open_as_one

FPS, PICTURE_SIZE = 15, (40, 32)
SOUND_RATE, FFT_SIZE, HOP = 8000, 1024, 128
BAND_EDGES = np.geomspace(150, 3400, 41) * FFT_SIZE // SOUND_RATE
MOMENTS_AT_ONCE = 256


class Moment(NamedTuple):
    rows: int
    stride: int
    """Neighbouring rows say much the same, so only some are compared."""
    faintest: float
    """Rows lie between -1 and 1. One blip in a blank moment must not make a match."""
    correlation: float
    """What a copy reaches, and other recordings do not."""


PICTURE, SOUND = Moment(13, 3, 0.1, 0.68), Moment(49, 4, 0.7, 0.45)


class Originals:
    """Videos, or else sounds, to look for in other recordings."""

    def __init__(self, paths: Sequence[Path], is_sound: bool) -> None:
        self._is_sound, self._moment = is_sound, SOUND if is_sound else PICTURE
        found = [(path, some) for path in paths for some in self._moments(path, step=1)]
        self._paths = [path for path, some in found for _ in some]
        self._all = np.vstack([some for _, some in found]) if found else None

    def nearest(self, path: Path) -> tuple[float, Path | None]:
        """The highest correlation of one of its moments with an original's, and that original."""
        best: tuple[float, Path | None] = 0.0, None
        if self._all is None:
            return best
        # The originals are tried at every offset, so this side need not be.
        for some in self._moments(path, step=self._moment.rows // 2):
            correlations = (some @ self._all.T).max(axis=0)
            if correlations.max() > best[0]:
                best = float(correlations.max()), self._paths[correlations.argmax()]
        return best

    def found_in(self, path: Path) -> Path | None:
        correlation, original = self.nearest(path)
        return original if correlation > self._moment.correlation else None

    def _moments(self, path: Path, step: int) -> Iterator[np.ndarray]:
        """As unit vectors."""
        rows, (length, stride, faintest, _) = _fingerprint(path, self._is_sound), self._moment
        if len(rows) < length:
            return
        moments = sliding_window_view(rows, length, axis=0)[::step, :, ::stride]
        for start in range(0, len(moments), MOMENTS_AT_ONCE):
            flat = moments[start : start + MOMENTS_AT_ONCE].reshape(-1, moments[0].size)
            flat = flat.astype(np.float32)
            least = faintest * flat.shape[1] ** 0.5
            yield flat / np.linalg.norm(flat, axis=1, keepdims=True).clip(least)


def _fingerprint(path: Path, is_sound: bool) -> np.ndarray:
    source = open_as_one(path, "audio" if is_sound else None)
    if isinstance(source, Video):
        return np.array([_detail(frame) for frame in source.frames(FPS, 64)])
    assert isinstance(source, Sound)
    none = np.empty((0, len(BAND_EDGES) - 1), np.float32)
    levels_db = np.concatenate([none, *_bands_db(source.blocks(SOUND_RATE))])
    # How each band changes against the next: neither a filter nor a steady hum shows in that.
    lag = FFT_SIZE // HOP // 2
    return np.tanh(np.diff(levels_db[lag:] - levels_db[:-lag], axis=1))


def _detail(frame: np.ndarray) -> np.ndarray:
    """Without the exposure and the sky's gradient. One strong edge counts no more than a cloud."""
    small = cv2.resize(frame.astype(np.float32), PICTURE_SIZE, interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 2)
    detail = np.tanh(detail[2:-2, 2:-2])
    # Any two level horizons are alike.
    return (detail - detail.mean(axis=1, keepdims=True)).astype(np.float16).ravel()


def _bands_db(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    rest = np.empty(0)
    for block in blocks:
        rest = np.concatenate([rest, block.mean(axis=1)])
        if len(rest) >= FFT_SIZE:
            frames = sliding_window_view(rest, FFT_SIZE)[::HOP]
            power = np.abs(np.fft.rfft(frames * np.hanning(FFT_SIZE))) ** 2
            bands = np.add.reduceat(power, BAND_EDGES.astype(int), axis=1)[:, :-1]
            yield 10 * np.log10(bands + 1e-9, dtype=np.float32)
            rest = rest[len(frames) * HOP :]
