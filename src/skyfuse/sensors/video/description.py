"""Looks closely at one target: its pictures, and how it moves and changes shape frame by frame."""

from collections.abc import Sequence

import numpy as np

from skyfuse.sensors.video.outlines import Outline
from skyfuse.sensors.video.patches import between, cut, cut_from, moments
from skyfuse.sensors.video.settings import (
    CROP_OVER_TARGET,
    CROP_PX,
    CROPS,
    KEY_STEP,
    KEYS,
    PICTURE_OVER_TARGET,
    PICTURE_PX,
    SMALLEST_CROP_PX,
    SMALLEST_PICTURE_PX,
    STEPS,
)

SETTING_OVER_FRAME, SETTING_OVER_TARGET = 0.4, 3


def describe(
    target: Outline, frames: Sequence[np.ndarray], new: np.ndarray, path: np.ndarray
) -> dict[str, object]:
    """`new` lists the frames that are no repeats. `path` is the backdrop's offset in each one."""
    hits, found = target.tracklet.hits, np.array([key.index for key in target.keys])
    side = max(SMALLEST_CROP_PX, CROP_OVER_TARGET * float(target.size.max()))
    times = new[(new >= found[0]) & (new <= found[-1])]
    places = between(times, found, target.centres)

    def crop(index: int) -> np.ndarray:
        return cut(frames[times[index]], places[index], side, CROP_PX)

    patches = np.stack([crop(index) for index in range(len(times))])
    sign = 1 if hits["sign"] @ hits["score"] > 0 else -1
    offsets, shapes = moments(patches, sign)
    places += offsets * side / CROP_PX
    steps = np.arange(times[0], max(times[-1], times[0] + 1) + 1)
    picks = np.linspace(0, max(len(times) - 2, 0), CROPS).round().astype(int)
    return {
        "crops": [[crop(index), crop(min(index + 1, len(times) - 1))] for index in picks],
        "pictures": _pictures(target),
        "velocity": _filling_a_window(np.diff(between(steps, times, places - path[times]), axis=0)),
        "moments": _filling_a_window(between(steps, times, shapes)[1:]),
        "size": target.size.astype(np.float32),
        "sign": np.int8(sign),
        "salience": np.float32(target.tracklet.salience),
        "contrast": np.float32(target.tracklet.usual("score")),
        "change": np.float32(target.tracklet.usual("change")),
        "coverage": np.float32(target.tracklet.coverage),
        "camera_speed": np.float32(KEY_STEP * np.abs(np.diff(path, axis=0)).mean()),
        "pace": np.float32(len(new) / STEPS),
        "isolated": np.int8(target.isolated),
    }


def _pictures(target: Outline) -> list[np.ndarray]:
    """From the moment of each half of the tracklet at which its size is most as usual."""
    extents = target.sizes.max(axis=1)
    count = len(extents)
    oddness = np.abs(np.log(extents / target.size.max())) + 0.02 * np.abs(
        np.abs(np.arange(count) - (count - 1) / 2) - count / 4
    )
    moments = (
        int(oddness[: (count + 1) // 2].argmin()),
        count // 2 + int(oddness[count // 2 :].argmin()),
    )
    sides = [max(SMALLEST_PICTURE_PX, PICTURE_OVER_TARGET * extents[at]) for at in moments]
    frame_px = min(target.keys[0].pyramid[0].shape)
    sides.append(max(SETTING_OVER_FRAME * frame_px, SETTING_OVER_TARGET * extents[moments[0]]))
    return [
        cut_from(target.keys[at].pyramid, target.centres[at], side, PICTURE_PX)
        for at, side in zip((*moments, moments[0]), sides, strict=True)
    ]


def shown_boxes(target: Outline, new: np.ndarray) -> np.ndarray:
    """At each key time, the box in the frame that is then on show."""
    shown = new[np.searchsorted(new, np.arange(KEYS) * KEY_STEP, "right") - 1]
    own = np.array([key.index for key in target.keys])
    extents = np.maximum(between(shown, own, target.sizes) * 1.2, 8)
    boxes = np.hstack([between(shown, own, target.centres) + 0.5 - extents / 2, extents])
    # Large detections are sought in every other key frame.
    step = np.diff(own).min(initial=2 * KEY_STEP)
    unseen = (shown < own[0]) | (shown >= own[-1] + step)
    # A slow camera's last frame may come after the last key time.
    boxes[unseen & (np.arange(KEYS) < KEYS - unseen.all())] = np.nan
    return boxes.astype(np.float32)


def _filling_a_window(steps: np.ndarray) -> np.ndarray:
    """Mirrored as often as it takes."""
    places = np.arange(STEPS) % (2 * len(steps))
    return steps[np.minimum(places, 2 * len(steps) - 1 - places)].astype(np.float32)
