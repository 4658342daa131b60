"""Looks closely at one track: its crops, and how it moves and changes shape frame by frame."""

import cv2
import numpy as np

from skyfuse.sensors.format1.records import TrackFeatures
from skyfuse.sensors.format1.tracker import Chain, salience
from skyfuse.sensors.video.patches import between, moments
from skyfuse.sensors.video.settings import CROP_PX, CROPS, KEY_STEP, KEYS, STEPS

SMALLEST_CROP_PX = 16
CROP_OVER_TARGET = 1.7
CONTEXT_OVER_CROP = 4


def describe(frames: np.ndarray, chain: Chain, path: np.ndarray) -> TrackFeatures:
    """Features of a track in a window's frames. `path` is the backdrop's offset in key frames."""
    keys = np.array(list(chain))
    hits = list(chain.values())
    sign = 1 if sum(p.sign * p.score for p in hits) > 0 else -1
    centres, size = _locate(frames, chain)
    side = max(SMALLEST_CROP_PX, CROP_OVER_TARGET * float(size.max()))

    times = np.arange(keys[0] * KEY_STEP, keys[-1] * KEY_STEP + 1)
    places = between(times, keys * KEY_STEP, centres)
    patches = np.stack([_crop(frames[t], at, side) for t, at in zip(times, places, strict=True)])
    offsets, shapes = moments(patches, sign)
    places += offsets * side / CROP_PX
    own_places = places - between(times, np.arange(len(path)) * KEY_STEP, path)

    def crop(index: int, zoom: float = 1) -> np.ndarray:
        return _crop(frames[times[index]], places[index], side * zoom)

    picks = np.linspace(0, len(times) - 2, CROPS).round().astype(int)
    boxes = np.full((KEYS, 4), np.nan, np.float32)
    extent = np.maximum(size * 1.2, 8)
    boxes[keys[0] : keys[-1] + 1, :2] = places[::KEY_STEP] + 0.5 - extent / 2
    boxes[keys[0] : keys[-1] + 1, 2:] = extent
    return TrackFeatures.one(
        crops=[[crop(index), crop(index + 1)] for index in picks],
        context=crop(len(times) // 2, CONTEXT_OVER_CROP),
        velocity=_filling_a_window(np.diff(own_places, axis=0)),
        moments=_filling_a_window(shapes[1:]),
        boxes=boxes,
        size=size.astype(np.float32),
        sign=np.int8(sign),
        salience=np.float32(salience(chain)),
        contrast=np.float32(np.median([p.score for p in hits])),
        change=np.float32(np.median([p.change for p in hits])),
        coverage=np.float32(len(hits) / len(path)),
        camera_speed=np.float32(np.abs(np.diff(path, axis=0)).mean()),
    )


def _filling_a_window(steps: np.ndarray) -> np.ndarray:
    return np.pad(steps, [(0, STEPS - len(steps)), (0, 0)], "symmetric").astype(np.float32)


def _locate(frames: np.ndarray, chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    """The object's centre in each of the track's key frames, and its size."""
    sightings = [(frames[key * KEY_STEP], np.array([p.x, p.y])) for key, p in chain.items()]
    level = int(np.median([p.level for p in chain.values()]))
    # The finder may have caught only the tail of a large aircraft, so the view widens until
    # there is sky all round.
    for wider in range(level, level + 3):
        if _outline(*sightings[len(sightings) // 2], wider) is None:
            continue
        outlines = [_outline(frame, centre, wider) for frame, centre in sightings]
        found = {key: outline for key, outline in zip(chain, outlines, strict=True) if outline}
        if len(found) > len(chain) / 2:
            spots = np.array([centre for _, centre in sightings])
            known = np.isin(list(chain), list(found))
            shifts = np.array([centre for centre, _ in found.values()]) - spots[known]
            size = np.median([size for _, size in found.values()], axis=0)
            return spots + between(np.array(list(chain)), np.array(list(found)), shifts), size
    return np.array([centre for _, centre in sightings]), np.full(2, 6.0 * 2**level)


def _crop(frame: np.ndarray, centre: np.ndarray, side: float, px: int = CROP_PX) -> np.ndarray:
    height, width = frame.shape
    at = (min(max(float(centre[0]), 0), width - 1), min(max(float(centre[1]), 0), height - 1))
    patch = cv2.getRectSubPix(frame, (round(side), round(side)), at)
    while len(patch) >= 2 * px:
        patch = cv2.resize(patch, (len(patch) // 2,) * 2, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(patch, (px, px), interpolation=cv2.INTER_LINEAR)


def _outline(
    frame: np.ndarray, centre: np.ndarray, level: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Centre and size of the connected patch that differs from the sky, if the view holds it."""
    px = 40
    side = 28 * 2**level
    patch = cv2.GaussianBlur(_crop(frame, centre, side, px), (3, 3), 0)
    # Each row has its own sky level, because skies and horizons vary from top to bottom.
    edges = np.sort(patch[:, [0, 1, 2, -3, -2, -1]]).astype(np.float32)
    sky = (edges[:, 2:3] + edges[:, 3:4]) / 2
    contrast = np.abs(patch - sky)
    core = contrast[px // 2 - 4 : px // 2 + 4, px // 2 - 4 : px // 2 + 4]
    y, x = np.add(divmod(int(core.argmax()), 8), px // 2 - 4)
    mask = cv2.dilate((contrast >= 0.35 * core.max()).view(np.uint8), np.ones((3, 3), np.uint8))
    _, _, _, (left, top, width, height) = cv2.floodFill(mask, None, (int(x), int(y)), (2,), flags=8)
    if min(left, top) == 0 or max(left + width, top + height) == px:
        return None
    middle = np.array([left + (width - px) / 2, top + (height - px) / 2])
    return centre + middle * side / px, (np.array([width, height]) - 2).clip(1) * side / px
