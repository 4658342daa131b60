"""The features of one window of video: a row for each of its tracks."""

from collections.abc import Sequence

import numpy as np

from skyfuse.sensors.video.camera_motion import WORKING_PX, camera_path
from skyfuse.sensors.video.change import changes, grain
from skyfuse.sensors.video.islands import find_islands
from skyfuse.sensors.video.keys import Key, choose_keys, new_frames
from skyfuse.sensors.video.outlines import Target, outline_island, outline_spot
from skyfuse.sensors.video.patches import between
from skyfuse.sensors.video.proposals import MOVING, overlaps
from skyfuse.sensors.video.records import TrackFeatures
from skyfuse.sensors.video.settings import CROP_PX, STEPS, CameraSettings
from skyfuse.sensors.video.spots import find_spots
from skyfuse.sensors.video.targets import describe
from skyfuse.sensors.video.tracker import Chain, Linker

SPOTS, ISLANDS, PATCHES = 3, 3, 4
"""So many of the best of each are described unless they are very faint."""
FAINTEST, MOVER, STILL = 7.0, 14.0, 21.0
"""The salience that those need; and that further ones need, if they move and if they do not."""
CROWD = 8


def find_tracks(frames: Sequence[np.ndarray], settings: CameraSettings) -> TrackFeatures:
    """The best track comes first. A recording shorter than a window is mirrored to fill it."""
    frames = [
        frames[n] for n in np.pad(np.arange(len(frames)), (0, STEPS - len(frames)), "symmetric")
    ]
    new = new_frames(frames)
    if not (keys := choose_keys(frames, new)):
        return TrackFeatures.zeros()
    level = keys[0].level_within(WORKING_PX)
    path = camera_path([key.pyramid[level] for key in keys]) * 2**level
    targets = _distinct(_targets(keys, path, settings))[: settings.tracks]
    targets.sort(key=lambda target: -target.chain.salience)
    path = between(np.arange(STEPS), np.array([key.index for key in keys]), path)
    return TrackFeatures.joined([describe(target, frames, new, path) for target in targets])


def _targets(keys: list[Key], path: np.ndarray, settings: CameraSettings) -> list[Target]:
    """Islands first, since they are whole."""
    moved, floor, most = changes(keys, path), settings.noise_floor, settings.tracks

    def link(found: list[np.ndarray], step: int, steadiness: float, always: int) -> list[Chain]:
        times, side_px = [key.index for key in keys[::step]], max(keys[0].pyramid[0].shape)
        chains = Linker(found, times, path[::step], side_px, keys[0].scale).chains(most, steadiness)
        # The members of a crowd are one another's clutter, so less is asked of each.
        still = MOVER if sum(chain.salience > STILL for chain in chains) >= CROWD else STILL
        return [c for rank, c in enumerate(chains) if _worth_a_look(c, rank < always, still)][:most]

    # What is large moves little for its size, so half the key frames do.
    step = 2 if len(keys) > 5 else 1
    both = list(zip(keys, moved, strict=True))
    calm, busy = map(list, zip(*(find_islands(*each, floor) for each in both[::step]), strict=True))
    islands = [*link(calm, step, 1, ISLANDS), *link(busy, step, 1, PATCHES)]
    noise = grain(keys)
    spots = link([find_spots(*each, floor, noise, 2 * most) for each in both], 1, 0.15, SPOTS)
    return [
        *(outline_island(chain, keys[::step]) for chain in islands),
        *(outline_spot(chain, keys) for chain in spots),
    ]


def _worth_a_look(chain: Chain, among_the_best: bool, still: float) -> bool:
    further = MOVER if chain.usual("change") > MOVING else still
    return chain.salience > (FAINTEST if among_the_best else further)


def _distinct(targets: list[Target]) -> list[Target]:
    """One for each outline. An object and its parts stay until the network has seen both."""
    if not targets:
        return []
    times = np.unique([key.index for target in targets for key in target.keys])
    boxes = np.stack([target.boxes(times) for target in targets])
    alike = overlaps(boxes[:, None], boxes)[1] > 0.45
    same = alike.sum(axis=2) > 0.5 * np.isfinite(boxes[:, None, :, 0]).sum(axis=2)
    kept: dict[int, Target] = {}
    for index, target in enumerate(targets):
        twin = next((other for other in kept if same[index, other]), index)
        # A small object's own outline is finer than its island's.
        finer = (
            target.isolated
            and target.size.max() < 2 * CROP_PX
            and len(target.keys) > len(targets[twin].keys)
        )
        if twin == index or (finer and kept[twin] is targets[twin]):
            kept[twin] = target
    return list(kept.values())
