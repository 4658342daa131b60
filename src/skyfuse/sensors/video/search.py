"""Searches a stream of video, window by window, and gives a row for each track that is due."""

from collections.abc import Sequence

import numpy as np

from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.video.camera_motion import WORKING_PX, camera_path
from skyfuse.sensors.video.change import change_of, grain
from skyfuse.sensors.video.description import describe, shown_boxes
from skyfuse.sensors.video.detections import MOVING, overlaps
from skyfuse.sensors.video.keys import Key, choose_keys, is_frozen, new_frames
from skyfuse.sensors.video.large import detect_large
from skyfuse.sensors.video.outlines import Outline, outline_large, outline_small
from skyfuse.sensors.video.parts import within
from skyfuse.sensors.video.patches import between
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import CROP_PX, FPS, KEY_STEP, STEPS, CameraSettings
from skyfuse.sensors.video.small import detect_small
from skyfuse.sensors.video.tracker import Tracker
from skyfuse.sensors.video.tracklets import Linker, Tracklet

SMALL, LARGE, IN_CLUTTER = 3, 3, 4
"""So many of the best of each are described unless they are very faint."""
FAINTEST, MOVER, STILL = 7.0, 14.0, 21.0
"""The salience that those need; and that further ones need, if they move and if they do not."""
CROWD = 8
NEW_S = 2.9
"""A younger track is described every second. Others are in the main windows, which miss nothing."""


class Search:
    """Windows overlap, and each key frame is searched only in the first that has it."""

    def __init__(self, settings: CameraSettings, daylight: bool, seeks_large: bool) -> None:
        self._settings, self._daylight, self._tracker = settings, daylight, Tracker()
        self._seeks_large = seeks_large
        self._first_s, self._offset = 0.0, np.zeros(2)
        self._small: dict[Key, tuple[np.ndarray, np.ndarray]] = {}
        """Each key frame's change, and its small detections."""
        self._large: dict[Key, tuple[np.ndarray, np.ndarray]] = {}

    def add(self, span: Span, frames: Sequence[np.ndarray]) -> TrackFeatures:
        """The best track comes first. A recording shorter than a window is mirrored to fill it."""
        order = np.pad(np.arange(len(frames)), (0, STEPS - len(frames)), "symmetric")
        frames = [frames[index] for index in order]
        new, late = new_frames(frames), round((span.first_s - self._first_s) * FPS)
        keys = choose_keys(frames, new, {key.index - late: key for key in self._small})
        keys = keys if span.still or not is_frozen(keys) else []
        self._first_s = span.first_s
        self._detect(keys)
        if not keys:
            return TrackFeatures.zeros()
        # The large ones first, since they are whole.
        outlines = self._large_outlines(keys, span.bridging) if self._seeks_large else []
        small = self._link([self._small[key][1] for key in keys], keys, 0.15, SMALL)
        outlines += [outline_small(tracklet, keys) for tracklet in small]
        outlines = _distinct(outlines)[: self._settings.tracks]
        outlines.sort(key=lambda outline: -outline.tracklet.salience)
        if not outlines:
            return TrackFeatures.zeros()
        offsets = np.array([key.offset for key in keys])
        path = between(np.arange(STEPS), np.array([key.index for key in keys]), offsets)
        boxes = np.stack([shown_boxes(outline, new) for outline in outlines])
        if span.still:
            boxes[:, 1:] = np.nan
        tracks = self._tracker.add(span.first_s, boxes, path[::KEY_STEP] @ (1, 1j))
        ages_s = span.end_s - np.array([track.first_s for track in tracks])
        due = np.ones(len(tracks), bool)
        if span.bridging:
            # What is a part of an older track, or holds one, must be judged beside it.
            nested, old = within(boxes), ages_s >= NEW_S
            due = ~old & ~(nested | nested.T)[old].any(axis=0)
        rows = [
            TrackFeatures.one(
                **describe(outlines[n], frames, new, path),
                daylight=np.int8(self._daylight),
                boxes=boxes[n],
                track=tracks[n].number,
                age_s=np.float32(ages_s[n]),
                travel=np.float32(tracks[n].travel),
            )
            for n in np.flatnonzero(due)
        ]
        return TrackFeatures.joined(rows)

    def _detect(self, keys: list[Key]) -> None:
        known = next((n for n, key in enumerate(keys) if key not in self._small), len(keys))
        self._small = {key: self._small[key] for key in keys[:known]}
        self._large = {key: own for key, own in self._large.items() if key in self._small}
        if known == len(keys):
            return
        moved, level = keys[max(known - 1, 0) :], keys[0].level_within(WORKING_PX)
        start = moved[0].offset if known else self._offset
        path = camera_path([key.pyramid[level] for key in moved]) * 2**level
        for key, offset in zip(moved, path, strict=True):
            key.offset = self._offset = start + offset
        floor, noise, most = self._settings.noise_floor, grain(keys), 2 * self._settings.tracks
        for index, key in list(enumerate(keys))[known:]:
            change = change_of(keys, index)
            self._small[key] = change, detect_small(key, change, floor, noise, most)

    def _large_outlines(self, keys: list[Key], bridging: bool) -> list[Outline]:
        # What is large moves little for its size, so half the key frames do.
        some = keys[bridging::2] if len(keys) > 5 else keys
        for key in (key for key in some if key not in self._large):
            self._large[key] = detect_large(key, self._small[key][0], self._settings.noise_floor)
        calm, busy = map(list, zip(*(self._large[key] for key in some), strict=True))
        large = [*self._link(calm, some, 1, LARGE), *self._link(busy, some, 1, IN_CLUTTER)]
        return [outline_large(tracklet, some) for tracklet in large]

    def _link(
        self, found: list[np.ndarray], keys: list[Key], steadiness: float, always: int
    ) -> list[Tracklet]:
        linked = Linker(found, keys).tracklets(most := self._settings.tracks, steadiness)
        # The members of a crowd are one another's clutter, so less is asked of each.
        still = MOVER if sum(each.salience > STILL for each in linked) >= CROWD else STILL
        return [t for rank, t in enumerate(linked) if _worth_a_look(t, rank < always, still)][:most]


def _worth_a_look(tracklet: Tracklet, among_the_best: bool, still: float) -> bool:
    further = MOVER if tracklet.usual("change") > MOVING else still
    return tracklet.salience > (FAINTEST if among_the_best else further)


def _distinct(outlines: list[Outline]) -> list[Outline]:
    """One for each outline. An object and its parts stay until the network has seen both."""
    if not outlines:
        return []
    times = np.unique([key.index for outline in outlines for key in outline.keys])
    boxes = np.stack([outline.boxes(times) for outline in outlines])
    alike = overlaps(boxes[:, None], boxes)[1] > 0.45
    same = alike.sum(axis=2) > 0.5 * np.isfinite(boxes[:, None, :, 0]).sum(axis=2)
    kept: dict[int, Outline] = {}
    for index, outline in enumerate(outlines):
        twin = next((other for other in kept if same[index, other]), index)
        # A small object's own outline is finer than a large detection's.
        finer = (
            outline.isolated
            and outline.size.max() < 2 * CROP_PX
            and len(outline.keys) > len(outlines[twin].keys)
        )
        if twin == index or (finer and kept[twin] is outlines[twin]):
            kept[twin] = outline
    return list(kept.values())
