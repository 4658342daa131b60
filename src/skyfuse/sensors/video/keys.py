"""Chooses the frames of a window that are searched, and reduces each to the sizes it is read at."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise

import cv2
import numpy as np

from skyfuse.sensors.video.settings import KEY_STEP

BASE_PIXELS = 600_000
SMALLEST_LEVEL_PX = 12
REPEAT_GREY = 3
FROZEN_GREY = 6
_PAIR, _NEAR = np.ones((1, 2), np.uint8), np.ones((3, 3), np.uint8)


def halved(picture: np.ndarray, brightest: bool) -> np.ndarray:
    """The brightest or the darkest of each 2 x 2 pixels."""
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    pick, spread = (cv2.max, cv2.dilate) if brightest else (cv2.min, cv2.erode)
    rows = pick(picture[: 2 * height : 2, : 2 * width], picture[1 : 2 * height : 2, : 2 * width])
    pairs = spread(rows, _PAIR, anchor=(0, 0))
    return cv2.resize(pairs, (width, height), interpolation=cv2.INTER_NEAREST)


def averaged(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    return cv2.resize(picture[: 2 * height, : 2 * width], (width, height))


class Key:
    """A large picture is searched at a smaller size, through the brightest and darkest pixel of
    each block. So a speck keeps the contrast that it has at full size."""

    def __init__(self, frame: np.ndarray) -> None:
        self.index, self.scale = 0, 1
        """The frame's place in the window, and its pixels to one of the searched size."""
        self.offset = np.zeros(2)
        """The backdrop's, from where it was when the stream began."""
        smooth = cv2.GaussianBlur(frame, (3, 3), 0)
        self.high, self.low = halved(smooth, True), halved(smooth, False)
        """The extremes of each cell, which is 2 x 2 pixels of the searched size."""
        self.pyramid = [frame, averaged(smooth)]
        while 4 * self.high.size > BASE_PIXELS and min(self.high.shape) >= 2 * SMALLEST_LEVEL_PX:
            self.high, self.low = halved(self.high, True), halved(self.low, False)
            self.pyramid.append(averaged(self.pyramid[-1]))
            self.scale *= 2
        while min(self.pyramid[-1].shape) >= 2 * SMALLEST_LEVEL_PX:
            self.pyramid.append(averaged(self.pyramid[-1]))

    @cached_property
    def envelope(self) -> tuple[np.ndarray, np.ndarray]:
        """The darkest and the brightest within a cell of each place."""
        return cv2.erode(self.low, _NEAR), cv2.dilate(self.high, _NEAR)

    def level_within(self, long_side: int) -> int:
        fitting = (n for n, level in enumerate(self.pyramid) if max(level.shape) <= long_side)
        return next(fitting, len(self.pyramid) - 1)


def new_frames(frames: Sequence[np.ndarray]) -> np.ndarray:
    """The places of the frames that do not repeat the one before, as a slow camera's do."""
    new = [0]
    for index in range(1, len(frames)):
        if cv2.norm(frames[index], frames[new[-1]], cv2.NORM_INF) > REPEAT_GREY:
            new.append(index)
    return np.array(new)


def choose_keys(
    frames: Sequence[np.ndarray], new: np.ndarray, known: Mapping[int, Key]
) -> list[Key]:
    """`known` has the last window's, by their place in this one."""
    _, first = np.unique(new // KEY_STEP, return_index=True)
    keys = []
    for index in new[first].tolist():
        key = known.get(index)
        keys.append(key if key and _same(key.pyramid[0], frames[index]) else Key(frames[index]))
        keys[-1].index = index
    return keys


def is_frozen(keys: list[Key]) -> bool:
    # A codec's key frame makes a frozen picture flicker once, and faintly.
    steps = (cv2.norm(a.pyramid[0], b.pyramid[0], cv2.NORM_INF) for a, b in pairwise(keys))
    if len(list(islice((step for step in steps if step > FROZEN_GREY), 3))) == 3:
        return False
    moved = (cv2.norm(keys[0].high, key.high, cv2.NORM_INF) > 2 * FROZEN_GREY for key in keys)
    darkened = (cv2.norm(keys[0].low, key.low, cv2.NORM_INF) > 2 * FROZEN_GREY for key in keys)
    return not (any(moved) or any(darkened))


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    """A live clock may slip by a frame between two windows."""
    return np.shares_memory(one, other) or np.array_equal(one, other)
