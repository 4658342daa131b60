"""How far apart the backdrops, or the sound sources, of recordings are."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.spatial.distance import cdist

from skyfuse.pipeline.ingest.signature import BACKDROP_SIZE, END, START, WHOLE

# Distances are in units of these, so below 1 means one scene for every sensor. They are as wide
# as they can be before the catalogue's scenes begin to run into each other.
SAME_BACKDROP = 0.5
SAME_SOURCE_DB = 1.7
SAME_MOMENT_DB = 2.6
# Detail weaker than this many grey levels is empty sky.
PLAIN_SKY = 1.0
# 60 Hz to 7 kHz: above it lie the edges of codecs and of resampling.
SOUND_BINS = slice(2, 224)


def distances(sensor: str, recordings: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """[recordings, others]: how unlike they are as wholes."""
    describe = _timbre if sensor == "audio" else _skyline
    return _compare(sensor, describe, (recordings, WHOLE), (others, WHOLE))


def seams(sensor: str, recordings: pd.DataFrame) -> np.ndarray:
    """[recordings, recordings]: how badly either would continue the other."""
    describe = _levels if sensor == "audio" else _skyline
    apart = _compare(sensor, describe, (recordings, END), (recordings, START))
    return np.minimum(apart, apart.T)


def _compare(
    sensor: str, describe: Callable[[np.ndarray], np.ndarray], *sides: tuple[pd.DataFrame, int]
) -> np.ndarray:
    left, right = (table.label.to_numpy() for table, _ in sides)
    if sensor == "radar":  # It has no signature, and resembles nothing.
        return np.full((len(left), len(right)), np.inf)
    apart = cdist(*(describe(np.array(list(table.signature))[:, row]) for table, row in sides))
    # Classes share a backdrop, but a source of sound has one class.
    return np.where(left[:, None] == right, apart, np.inf) if sensor == "audio" else apart


def _skyline(backdrops: np.ndarray) -> np.ndarray:
    """The backdrop's detail, without the exposure and the sky's gradient that all scenes share."""
    pictures = backdrops.reshape(-1, *BACKDROP_SIZE[::-1])
    detail = gaussian_filter(pictures, (0, 1, 1)) - gaussian_filter(pictures, (0, 4, 4))
    detail = detail.reshape(len(detail), -1)
    contrast = np.maximum(detail.std(axis=1, keepdims=True), PLAIN_SKY)
    return detail / contrast / np.sqrt(detail.shape[1]) / SAME_BACKDROP


def _timbre(spectra_db: np.ndarray) -> np.ndarray:
    """The spectrum's shape, whatever the loudness."""
    shape = gaussian_filter1d(spectra_db[:, SOUND_BINS], 1, axis=1)
    shape -= shape.mean(axis=1, keepdims=True)
    return shape / np.sqrt(shape.shape[1]) / SAME_SOURCE_DB


def _levels(spectra_db: np.ndarray) -> np.ndarray:
    levels = gaussian_filter1d(spectra_db[:, SOUND_BINS], 2, axis=1)
    return levels / np.sqrt(levels.shape[1]) / SAME_MOMENT_DB
