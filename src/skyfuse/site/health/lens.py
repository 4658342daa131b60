"""Notices a lens that is covered or out of focus.

One picture cannot tell a cover from a plain sky, so this goes by fixed, sharp detail that is lost
at once. Night and fog take it slowly, and dim coarse shapes as much as fine ones.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from skyfuse.site.health.tiles import CAPTION_TILES, COLUMNS, MARGINS, ROWS

COVERED = "its view was lost at once: the lens may be covered"
BLURRED = "its picture is out of focus"
CONFIRMED_S, MENDED_S = 15, 3
"""Autofocus, a night filter and a thermal camera's shutter all take a few seconds."""
SUDDEN_S, STEADY_S = 5, 3
ALWAYS_SOFT_S = 60
"""Clouds are soft too, but do not keep their shape for this long."""
_SIZE, _LAYOUT_SIZE = (320, 240), (5 * COLUMNS, 5 * ROWS)
_VISIBLE, _BOLD, _DARK = 1.0, 3.0, 40
"""In grey levels."""
_SHARP, _SOFT = 0.3, 0.22
"""Fine detail over coarse. An edge in focus has 0.5 or more, and clouds have 0.2 to 0.35."""
_LOST = 0.3
_SAME_SCENE, _SAME_VIEW, _UNCHANGED = 0.4, 0.8, 0.98
"""Correlations between two layouts."""


class _Detail(NamedTuple):
    fine: np.ndarray
    coarse: np.ndarray
    """Each tile's contrast in details of about 1% and 5% of the picture's width."""
    sharp: np.ndarray
    layout: np.ndarray
    """A small picture of the coarse details."""
    shade: np.ndarray
    """Each tile's brightness."""


class Lens:
    def __init__(self) -> None:
        self._recent: deque[_Detail] = deque(maxlen=SUDDEN_S + STEADY_S)
        self._before: _Detail | None = None
        """The view that has been lost."""
        self._soft: _Detail | None = None
        """The first of a run of pictures that are soft, and alike."""
        self._fault: str | None = None
        self._scene = ~MARGINS
        """The tiles that had no caption, and nothing else sharp, when the fault began."""
        self._lost_s = self._soft_s = self._seeing_s = 0

    def fault(self, picture: np.ndarray) -> str | None:
        """Takes a picture a second."""
        now = _measure(picture)
        if self._fault:
            self._seeing_s = (self._seeing_s + 1) * self._sees_again(now)
            if self._seeing_s >= MENDED_S:
                self._fault = self._before = self._soft = None
                self._lost_s = self._soft_s = self._seeing_s = 0
        else:
            self._fault = self._lost_at_once(now) or self._always_soft(now)
            self._scene = ~(_captions(now.sharp) | now.sharp)
        self._recent.append(now)
        return self._fault

    def forget(self) -> None:
        """What comes next is not compared with what came last."""
        self._recent.clear()

    def _lost_at_once(self, now: _Detail) -> str | None:
        before = self._before or self._steady_view()
        fault = before and _compare(before, now)
        self._before, self._lost_s = (before, self._lost_s + 1) if fault else (None, 0)
        return fault if self._lost_s >= CONFIRMED_S else None

    def _steady_view(self) -> _Detail | None:
        """Of a few seconds ago, with only those tiles sharp that had been so for a while."""
        if len(self._recent) < SUDDEN_S + STEADY_S:
            return None
        earlier, view = self._recent[0], self._recent[STEADY_S]
        if _likeness(earlier, view, view.sharp)[0] < _SAME_VIEW:
            return None
        return view._replace(sharp=view.sharp & earlier.sharp)

    def _always_soft(self, now: _Detail) -> str | None:
        """For a lens that was never seen in focus, or that drifted out of it."""
        scene = ~_captions(now.sharp)
        bold = scene & (now.coarse > _BOLD)
        is_soft = (
            now.shade.mean() > _DARK
            and bold.any(axis=0).mean() >= 0.75
            and not (now.sharp & scene).any()
            and np.quantile(now.fine[bold] / now.coarse[bold], 0.9) < _SOFT
        )
        if not (is_soft and self._soft and _likeness(self._soft, now, scene)[0] > _UNCHANGED):
            self._soft, self._soft_s = now if is_soft else None, 0
        self._soft_s += bool(is_soft)
        return BLURRED if self._soft_s >= ALWAYS_SOFT_S else None

    def _sees_again(self, now: _Detail) -> bool:
        """Darkness mends nothing, so this takes sharp detail, or the old view without its cover."""
        before = self._before or self._soft
        assert before
        fresh = now.sharp & self._scene
        if self._fault == BLURRED:
            return bool(fresh.sum() > max(0.15 * before.sharp.sum(), 2))
        return bool(fresh.any()) or _compare(before, now) is None


def _compare(before: _Detail, now: _Detail) -> str | None:
    scene = ~_captions(now.sharp & before.sharp)
    landmarks = before.sharp & scene
    # The ground reaches in from an edge, unlike a large target that hovers and then leaves.
    span = max(landmarks.any(axis=0).mean(), landmarks.any(axis=1).mean())
    if span < 0.5 or landmarks.sum() == landmarks[1:-1, 1:-1].sum():
        return None
    still_sharp = (now.sharp & scene).sum()
    if still_sharp > max(0.15 * landmarks.sum(), 1):
        return None
    # How much is left of the fine details, the coarse ones, and the broad light and shade.
    fine = np.median(now.fine[landmarks] / before.fine[landmarks])
    likeness, coarse = _likeness(before, now, scene)
    if likeness < _SAME_SCENE:
        # One speck in focus shows that this is the open sky.
        sees = still_sharp > 1 or (now.sharp & scene & ~before.sharp).any()
        return COVERED if fine < _LOST and not sees else None
    shades = (each.shade[scene] - each.shade[scene].mean() for each in (before, now))
    broad = min(_regressed(*shades)[1], 1)
    # An encoder drops what fog or darkness has left too faint.
    would_show = broad * np.median(before.fine[landmarks]) > _VISIBLE
    softened = (coarse > 0.6 and fine < 0.5 * coarse) or fine < 0.2 * broad
    return BLURRED if would_show and softened else None


def _captions(sharp: np.ndarray) -> np.ndarray:
    """They stay sharp whatever the lens does. With the tiles around them."""
    if (written := sharp & MARGINS).sum() > CAPTION_TILES:
        return np.zeros_like(sharp)
    return cv2.dilate(written.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)


def _likeness(one: _Detail, other: _Detail, tiles: np.ndarray) -> tuple[float, float]:
    inside = cv2.resize(tiles.astype(np.uint8), _LAYOUT_SIZE, interpolation=cv2.INTER_NEAREST) > 0
    return _regressed(one.layout[inside], other.layout[inside])


def _regressed(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """Their correlation, and how much of `a` is in `b`."""
    aa, ab, bb = float(a @ a) + 1e-6, float(a @ b), float(b @ b) + 1e-6
    return ab / (aa * bb) ** 0.5, ab / aa


def _measure(picture: np.ndarray) -> _Detail:
    # Halving is several times faster than any other reduction.
    while picture.shape[1] >= 2 * _SIZE[0] and len(picture) >= 2 * _SIZE[1]:
        half = picture.shape[1] // 2, len(picture) // 2
        picture = cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(picture, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    fine = _band(small, 0.6)
    coarse = _band(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 1.25)
    fine_power, coarse_power, shade = (
        cv2.resize(each, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        for each in (fine * fine, coarse * coarse, small)
    )
    noise = np.quantile(fine_power, 0.2)
    fine_rms, coarse_rms = np.sqrt(np.maximum(fine_power - noise, 0)), np.sqrt(coarse_power)
    sharp = (fine_rms > max(_VISIBLE, noise**0.5)) & (fine_rms > _SHARP * coarse_rms)
    layout = cv2.resize(coarse, _LAYOUT_SIZE, interpolation=cv2.INTER_AREA)
    return _Detail(fine_rms, coarse_rms, sharp, layout, shade)


def _band(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma) - cv2.GaussianBlur(picture, (0, 0), 2 * sigma)
