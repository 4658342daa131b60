"""A few numbers that recordings of one scene share: a video's backdrop, a sound's spectrum.

A signature has three rows: the whole recording, its start and its end. Where a recording was cut
in two, the end of one piece resembles the start of the next even if the camera or the source moves.
"""

from collections.abc import Iterable

import cv2
import numpy as np

WHOLE, START, END = range(3)
BACKDROP_SIZE = (40, 32)
SOUND_RATE = 16000
FFT_SIZE = 512
# A quarter of a second.
EDGE_FRAMES = 8


def backdrops(frames: Iterable[np.ndarray]) -> np.ndarray:
    """Shrunken pictures. Whatever flies by has gone from the median of them all."""
    small = [cv2.resize(frame, BACKDROP_SIZE, interpolation=cv2.INTER_AREA) for frame in frames]
    return np.stack([np.median(small, axis=0), small[0], small[-1]]).reshape(3, -1)


def spectra_db(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """The mean level at each frequency, leaving out digital silence."""
    total, count = np.zeros(FFT_SIZE // 2 + 1), 0
    start = end = np.empty((0, len(total)))
    for block in blocks:
        whole = block[: len(block) // FFT_SIZE * FFT_SIZE]
        frames = whole.reshape(-1, FFT_SIZE, block.shape[1]).transpose(0, 2, 1)
        power = (np.abs(np.fft.rfft(frames * np.hanning(FFT_SIZE))) ** 2).sum(axis=1)
        levels = 10 * np.log10(power[power.sum(axis=1) > 1e-7] + 1e-12)
        total += levels.sum(axis=0)
        count += len(levels)
        start = np.concatenate([start, levels])[:EDGE_FRAMES]
        end = np.concatenate([end, levels])[-EDGE_FRAMES:]
    if not count:
        return np.zeros((3, len(total)))
    return np.stack([total / count, start.mean(axis=0), end.mean(axis=0)])
