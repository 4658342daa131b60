"""Composes scenes, and stores their tracks with what each one follows."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.labels.following import follow, without_parts
from skyfuse.pipeline.composing.backdrops import Backdrop
from skyfuse.pipeline.corpus.store import StoreWriter, compact
from skyfuse.pipeline.simulate.pictures.sprites import TARGETS
from skyfuse.pipeline.simulate.scenes.composition import compose, drawn_backdrop
from skyfuse.pipeline.simulate.scenes.flights import Flight
from skyfuse.pipeline.workers import each_result
from skyfuse.read.decoding import limit_threads
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.video.front_end import CameraFrontEnd
from skyfuse.sensors.video.records import PicturedTracks, TrackFeatures
from skyfuse.sensors.video.settings import FPS, KEY_STEP, CameraSettings
from skyfuse.vocabulary import BACKGROUND, UNSURE

DRAWN_SHARE = 0.35
STILL_SHARE = 0.15
"""Of the scenes, whose first frame is also searched as a still picture."""
SCENES_A_JOB = 8
TRACKS_A_SCENE = 28


def compose_tracks(
    backdrops: Sequence[Backdrop],
    scenes: int,
    classes: list[str],
    settings: CameraSettings,
    seed: int,
    out: Path,
) -> None:
    """The store's table has a line for each track: its label, and its backdrop's fold."""
    jobs = -(-scenes // SCENES_A_JOB)
    real = round(jobs * (1 - DRAWN_SHARE)) if backdrops else 0
    chosen = [backdrops[n % len(backdrops)] if n < real else Backdrop() for n in range(jobs)]
    targets = [name for name in TARGETS if name in classes]
    job = partial(_compose, targets, settings, seed)
    done = each_result("Composing", job, list(enumerate(chosen)))
    with StoreWriter(out) as store:
        lines = []
        for backdrop, (labels, rows) in zip(chosen, done, strict=True):
            store.append("track", rows)
            lines += [(label, backdrop.fold, backdrop.recording) for label in labels]
        store.windows = pd.DataFrame(lines, columns=["label", "fold", "recording"])


def _compose(
    targets: list[str],
    settings: CameraSettings,
    seed: int,
    job: tuple[int, Backdrop],
) -> tuple[list[str], dict[str, np.ndarray]]:
    limit_threads(1)
    number, backdrop = job
    rng, real = np.random.default_rng([seed, number]), backdrop.load() if backdrop.path else None
    settings = settings.model_copy(update={"tracks": TRACKS_A_SCENE})
    labels, rows = [], []
    for _ in range(SCENES_A_JOB):
        frames, flights = compose(*(real or drawn_backdrop(rng)), targets, rng)
        for shown in (frames, frames[:1]) if rng.random() < STILL_SHARE else (frames,):
            camera = CameraFrontEnd(settings)
            found = label_tracks(tracks := camera.describe(shown), flights)
            labels += found[found != UNSURE].tolist()
            rows.append(camera.normalize(Span(0, WINDOW_S, 0), tracks)[found != UNSURE])
    return labels, compact(PicturedTracks.joined(rows))


def label_tracks(tracks: TrackFeatures, flights: Sequence[Flight]) -> np.ndarray:
    """By the rule for annotated clips, with a box around each target."""
    if flights and flights[0].trail:
        return np.array([_on_a_trail(own, flights[0]) for own in tracks.boxes], object)
    lines = [
        (step / FPS, at.real - side / 2, at.imag - side / 2, side, side, each.name)
        for each, side in ((each, each.size_px + 6) for each in flights)
        for step, at in list(enumerate(each.path.tolist()))[::KEY_STEP]
        if np.isfinite(at)
    ]
    if not lines:
        return np.full(len(tracks), BACKGROUND, object)
    *numbers, names = map(np.array, zip(*lines, strict=True))
    boxes = np.column_stack(numbers[1:])
    followed = [follow(own, numbers[0], boxes, names) for own in tracks.boxes]
    return without_parts(followed, tracks.boxes)


def _on_a_trail(boxes: np.ndarray, flight: Flight) -> str:
    """Whatever shows its head is the airplane. The rest of a trail is neither that nor clutter."""
    known = np.isfinite(boxes[:, 0])
    centres, sides = (
        (boxes[known, :2] + boxes[known, 2:] / 2) @ (1, 1j),
        boxes[known, 2:].max(axis=1),
    )
    behind = (centres - flight.path[::KEY_STEP][known]) / flight.trail * abs(flight.trail)
    along = behind.real.clip(0, abs(flight.trail))
    if np.mean(np.abs(behind - along) < 5 + sides / 4) < 0.5:
        return BACKGROUND
    return flight.name if np.mean(np.abs(behind) < 4 + 0.75 * sides) > 0.5 else UNSURE
