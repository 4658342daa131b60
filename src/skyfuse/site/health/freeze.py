"""Notices a picture that only repeats itself, even if a clock runs in it."""

from collections import deque

import cv2
import numpy as np

from skyfuse.site.health.tiles import CAPTION_TILES, COLUMNS, MARGINS, ROWS

FROZEN_S = 15
_REMEMBERED_S = 130
"""Over two of the longest intervals between key frames that cameras offer."""
_SAMPLES = 6
"""A tile is remembered by this many pixels each way."""
_CODEC_NOISE, _CODEC_PHASES = 24, 4
_REPEATED_SHARE = 0.6
_MENDING_KEY_FRAMES = 3
"""So many in a row that each bring a new picture show that it lives, however still it is."""


class Freeze:
    """An encoder turns one picture into a few that come round again. A lens never repeats.

    Between key frames, though, it also repeats a still scene, having dropped the sensor's noise.
    So the repeats must last through a key frame.
    """

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._seen: deque[np.ndarray] = deque(maxlen=_REMEMBERED_S)
        self._stale_s = self._new_key_frames = 0
        self._through_key_frame = self._frozen = False

    def is_frozen(self, picture: np.ndarray, after_key_frame: bool) -> bool:
        """Takes a picture a second."""
        tiles = _sampled(picture)
        if self._moved(picture):
            self._stale_s = 0
        elif self._repeats(tiles, list(self._seen)):
            self._stale_s = min(self._stale_s + 1, 2 * FROZEN_S)
            if after_key_frame:
                self._through_key_frame, self._new_key_frames = True, 0
        else:
            self._stale_s, self._through_key_frame = max(self._stale_s - 3, 0), False
            self._new_key_frames += after_key_frame
        self._seen.append(tiles)
        if not self._stale_s or self._new_key_frames >= _MENDING_KEY_FRAMES:
            self._frozen = self._through_key_frame = False
        elif not self._frozen and self._stale_s >= FROZEN_S and self._through_key_frame:
            self._frozen = self._phases() <= _CODEC_PHASES
        return self._frozen

    def _moved(self, picture: np.ndarray) -> bool:
        margin = len(picture) * int(MARGINS[:, 0].argmin()) // ROWS
        # Averaged over 2 x 2 pixels, which calms an encoder's noise more than a small target.
        scene = cv2.resize(picture[margin : len(picture) - margin], None, fx=0.5, fy=0.5)
        last, self._last = self._last, scene
        if last is None or last.shape != self._last.shape:
            return True
        return cv2.norm(last, self._last, cv2.NORM_INF) > _CODEC_NOISE

    def _repeats(self, tiles: np.ndarray, earlier: list[np.ndarray]) -> bool:
        """Flat tiles, as of a white sky, repeat in a live picture too, and so do captions."""
        if not earlier:
            return False
        repeated = (np.stack(earlier) == tiles).all(axis=3).any(axis=0)
        if (telling := np.ptp(tiles, axis=2) > 0).sum() <= CAPTION_TILES:
            return bool(repeated.all())
        return bool(repeated[telling].mean() >= _REPEATED_SHARE)

    def _phases(self) -> int:
        """How many different pictures there have lately been. A short film in a loop has more."""
        phases: list[np.ndarray] = []
        for tiles in list(self._seen)[-FROZEN_S:]:
            if not self._repeats(tiles, phases):
                phases.append(tiles)
        return len(phases)


def _sampled(picture: np.ndarray) -> np.ndarray:
    """[rows, columns, pixels]"""
    size = COLUMNS * _SAMPLES, ROWS * _SAMPLES
    grid = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST)
    return grid.reshape(ROWS, _SAMPLES, COLUMNS, _SAMPLES).swapaxes(1, 2).reshape(ROWS, COLUMNS, -1)
