"""Extracts the default features of one recording, in every view that training or scoring uses."""

import cv2
import numpy as np

from skyfuse.pipeline.corpus.store import BACKDROP_SIZE, DEGRADED, EMPTY, FARTHER, WHOLE
from skyfuse.pipeline.extraction.empty import Region
from skyfuse.pipeline.extraction.extracted import Extracted, thinned
from skyfuse.pipeline.simulate.conditions import CONDITIONS, farther
from skyfuse.read import Source, Video
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.common.spectra import power_frames
from skyfuse.sensors.common.windows import windows
from skyfuse.sensors.video.front_end import CameraFrontEnd

SEVERITY = (0.5, 1.4)
FARTHER_SCALE = (0.35, 0.7)


def extract_views(
    source: Source, front_end: FrontEnd, empty: Region | None, rng: np.random.Generator
) -> Extracted:
    if isinstance(source, Video) and isinstance(front_end, CameraFrontEnd):
        return _video(source, front_end, empty, rng)
    extracted = Extracted(front_end.kind)
    raw, processed = [], []
    for window in windows(front_end.read(source), front_end.rate):
        rows = front_end.describe(signal := window.signal())
        extracted.add(WHOLE, window.span, rows)
        if not window.span.bridging:
            for power in next(iter(rows.arrays().values())):
                length = min(2 * power.shape[-1], len(signal))
                raw.append(_levels_db(power_frames(signal - signal.mean(), length, length // 2)))
                processed.append(_levels_db(power))
    extracted.summarise(raw, processed, [])
    return extracted


def _levels_db(power: np.ndarray) -> np.ndarray:
    """The mean spectrum against its peak. Raw samples and features are compared by this."""
    spectrum = np.atleast_2d(power).mean(axis=0)
    return (10 * np.log10(spectrum / spectrum.max() + 1e-8)).astype(np.float32)


def _video(
    video: Video, camera: CameraFrontEnd, empty: Region | None, rng: np.random.Generator
) -> Extracted:
    """The views that are scored have every window, and those for training only the main ones."""
    extracted = Extracted(camera.kind)
    raw: list[np.ndarray] = []
    processed, backdrops = [], []
    conditions = [list(CONDITIONS.values())[index] for index in rng.permutation(len(CONDITIONS))]
    near, scale = camera.placement(video), rng.uniform(*FARTHER_SCALE)
    far = near._replace(scale_x=near.scale_x / scale, scale_y=near.scale_y / scale)

    for window in windows(camera.read(video), camera.rate):
        span, frames, index = window.span, window.signal(), len(raw)
        extracted.add(WHOLE, span, tracks := camera.describe(frames), near)
        if empty and (part := empty.of(frames, near)) is not None:
            extracted.add(EMPTY, span, camera.describe(np.ascontiguousarray(part)))
        if span.bridging:
            continue
        processed += [thinned(crops, 512) / 255 for crops in tracks.crops]
        raw.append(thinned(frames) / 255)
        backdrops.append(cv2.resize(frames[0], BACKDROP_SIZE, interpolation=cv2.INTER_AREA))
        extracted.add(FARTHER, span, camera.describe(farther(frames, scale)), far)
        if index % 3 == 1:
            condition = conditions[index // 3 % len(conditions)]
            degraded = condition(frames, rng.uniform(*SEVERITY), rng)
            extracted.add(DEGRADED, span, camera.describe(degraded), near)
    extracted.summarise(raw, processed, backdrops)
    return extracted
