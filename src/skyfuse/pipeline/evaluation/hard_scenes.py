"""Scores hard scenes. Each is made only of a recording that is judged rightly when unaltered."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from skyfuse.engine.results import Prediction
from skyfuse.pipeline.corpus.extraction.empty import empty_region
from skyfuse.pipeline.evaluation.figures import Figures, counted
from skyfuse.pipeline.evaluation.reach import by_loudness, by_size
from skyfuse.pipeline.evaluation.trials import Trial
from skyfuse.pipeline.simulate import hard_scenes as scenes
from skyfuse.pipeline.workers import run_all
from skyfuse.read import Placement
from skyfuse.sensors.video.settings import FPS
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE

LARGE_S = 4
"""Of 4K, which takes 125 MB a second."""
Scored = Iterator[tuple[str, bool]]


def scene_figures(trials: Iterable[Trial]) -> Figures:
    """`hard_scenes` and `reach`, each by sensor and by scene."""
    wanted = [each for each in trials if each.label == DRONE or each.sensor == "radar"]
    rows = [row for result in run_all("Hard scenes", _run, wanted) for row in result]
    table = pd.DataFrame(rows, columns=["part", "sensor", "scene", "right"])
    figures: Figures = {"hard_scenes": {}, "reach": {}}
    for (part, sensor, scene), right in table.groupby(["part", "sensor", "scene"]).right:
        figures[part].setdefault(sensor, {})[scene] = counted(right)
    return figures


def _run(trial: Trial) -> list[tuple[str, str, str, bool]]:
    clean, rng = trial.opening(), np.random.default_rng(trial.seed)
    found = trial.predict(clean).label == trial.label
    hard, reach = [("unaltered", found)], list[tuple[str, bool]]()
    if trial.sensor in CAMERAS:
        boxes = trial.boxes(len(clean))
        if np.isfinite(boxes).any():
            hard += _empty_skies(trial, clean, boxes, rng)
            hard += _drone_in_view(trial, clean, boxes, rng) if found else ()
            reach += by_size(trial, clean, boxes)
    elif trial.sensor == "audio":
        hard += _drone_in_earshot(trial, clean, rng) if found else ()
        reach += by_loudness(trial, clean)
    elif found:
        faster = trial.predict(scenes.accelerating(clean, trial.front_end.rate))
        hard.append(("accelerating", faster.label == trial.label))
    parts = {"hard_scenes": hard, "reach": reach}
    return [(part, trial.sensor, name, right) for part, own in parts.items() for name, right in own]


def _drone_in_view(
    trial: Trial, frames: np.ndarray, boxes: np.ndarray, rng: np.random.Generator
) -> Scored:
    for fps in (1, 2):
        yield f"{fps}_fps", trial.predict(scenes.slowed(frames, fps), fps).label == DRONE
    brief, first = scenes.erased(frames, boxes), rng.integers(max(len(frames) - 2 * FPS, 1))
    shown = slice(first, first + 2 * FPS)
    brief[shown] = frames[shown]
    then = np.full_like(boxes, np.nan)
    then[shown] = boxes[shown]
    yield "in_view_for_2_s", follows(trial.predict(brief), then)
    yield "hovering", trial.predict(scenes.hovering(frames, rng)).label == DRONE
    if trial.sensor == "visible":
        yield "night_mode", trial.predict(scenes.night_mode(frames, rng)).label == DRONE
    yield "inside_4k", trial.predict(scenes.inside_4k(frames[: LARGE_S * FPS], rng)).label == DRONE
    yield "among_snow", follows(trial.predict(scenes.snowing(frames, rng)), boxes)
    yield "among_birds", follows(trial.predict(scenes.with_birds(frames, rng)), boxes)


def follows(prediction: Prediction, boxes: np.ndarray) -> bool:
    """Whether the answer is drone, with a drone's track that lies mostly in the annotated box."""
    for track in prediction.tracks:
        own = np.array(track.boxes)
        true = boxes[np.rint(own[:, 0] * FPS).astype(int).clip(max=len(boxes) - 1)]
        offset = own[:, 1:3] + own[:, 3:] / 2 - true[:, :2]
        inside = ((offset >= 0) & (offset <= true[:, 2:])).all(axis=1)
        if track.label == DRONE and inside.mean() > 0.5:
            return prediction.label == DRONE
    return False


def _empty_skies(
    trial: Trial, frames: np.ndarray, boxes: np.ndarray, rng: np.random.Generator
) -> Scored:
    region = empty_region(boxes[np.isfinite(boxes[:, 0])], *frames.shape[1:])
    empty = region.of(frames, Placement(0, 0, 1, 1)) if region else None
    if empty is None or trial.predict(empty).label != BACKGROUND:
        return
    overlays = {"empty_with_snow": scenes.snowing, "empty_with_moths": scenes.with_moths}
    if trial.sensor == "thermal":
        overlays["empty_with_bad_pixels"] = scenes.with_bad_pixels
    for name, overlay in overlays.items():
        yield name, trial.predict(overlay(empty, rng)).label == BACKGROUND


def _drone_in_earshot(trial: Trial, sound: np.ndarray, rng: np.random.Generator) -> Scored:
    rate = trial.front_end.rate
    versions = {f"under_{hertz}_hz_hum": scenes.under_hum(sound, hertz, rate) for hertz in (50, 60)}
    versions["clipped"] = scenes.clipped(sound)
    if trial.everyday:
        other = trial.opening(trial.everyday)
        versions["3_s_in_a_minute"] = scenes.within_a_minute(sound, other, rate, rng)
    for name, version in versions.items():
        yield name, trial.predict(version).label == DRONE
