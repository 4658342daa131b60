"""Extracts the default features of one recording, in every view that training or scoring uses."""

import cv2
import numpy as np

from skyfuse.pipeline.corpus.store import (
    BACKDROP_SIZE,
    CLUTTERED,
    DEGRADED,
    EMPTY,
    FARTHER,
    STILL,
    WHOLE,
)
from skyfuse.pipeline.extraction.empty import Region
from skyfuse.pipeline.extraction.extracted import Extracted, thinned
from skyfuse.pipeline.simulate.conditions import CONDITIONS, farther
from skyfuse.pipeline.simulate.scenes import nuisances
from skyfuse.read import UNMOVED, Block, Placement, Source, Video
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.common.spectra import power_frames
from skyfuse.sensors.common.windows import WINDOW_S, Span, Window, windows
from skyfuse.sensors.video.front_end import CameraFrontEnd

SEVERITY = (0.5, 1.4)
FARTHER_SCALE = (0.35, 0.7)
CLUTTER = (nuisances.snow, nuisances.moths, nuisances.bad_pixels, nuisances.smudges)
CLUTTERED_WINDOWS, CLUTTERED_PX = 3, 512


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
    """Each view is a stream with tracks of its own. Some have only main windows, to save time."""
    extracted = Extracted(camera.kind)
    raw: list[np.ndarray] = []
    processed, backdrops = [], []
    conditions = [list(CONDITIONS.values())[index] for index in rng.permutation(len(CONDITIONS))]
    near, scale = camera.placement(video), rng.uniform(*FARTHER_SCALE)
    views = {view: camera.afresh() for view in (EMPTY, FARTHER, DEGRADED)}
    opening: list[np.ndarray] = []

    def add(view: str, span: Span, frames: np.ndarray, placement: Placement = UNMOVED) -> None:
        extracted.add(view, span, views[view].measure(Window(span, [frames])), placement)

    for window in windows(camera.read(video), camera.rate):
        span, frames, index = window.span, window.signal(), len(raw)
        extracted.add(WHOLE, span, tracks := camera.measure(window), near)
        if empty and (part := empty.of(frames, near)) is not None:
            add(EMPTY, span, np.ascontiguousarray(part))
        if span.bridging:
            continue
        processed += [thinned(crops, 512) / 255 for crops in tracks.crops]
        raw.append(thinned(frames) / 255)
        backdrops.append(cv2.resize(frames[0], BACKDROP_SIZE, interpolation=cv2.INTER_AREA))
        add(FARTHER, span, farther(frames, scale), _shrunk(near, scale))
        if span.still:
            continue
        if index % 3 == 0:
            still = Window(span._replace(still=True), [frames[:1]])
            extracted.add(STILL, still.span, camera.afresh().measure(still), near)
        if index < CLUTTERED_WINDOWS and span.first_s == index * WINDOW_S:
            share = CLUTTERED_PX / min(frames.shape[1:])
            opening.append(farther(frames, share) if share < 1 else frames)
        if index % 3 == 1:
            condition = conditions[index // 3 % len(conditions)]
            add(DEGRADED, span, condition(frames, rng.uniform(*SEVERITY), rng), near)
    if len({each.shape[1:] for each in opening}) == 1:
        CLUTTER[rng.integers(len(CLUTTER))](frames := np.concatenate(opening), rng)
        behind, placement = camera.afresh(), _shrunk(near, min(share, 1))
        for window in windows([Block(0, frames)], camera.rate):
            extracted.add(CLUTTERED, window.span, behind.measure(window), placement)
    extracted.summarise(raw, processed, backdrops)
    return extracted


def _shrunk(placement: Placement, scale: float) -> Placement:
    return placement._replace(scale_x=placement.scale_x / scale, scale_y=placement.scale_y / scale)
