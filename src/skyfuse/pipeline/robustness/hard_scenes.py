"""Scores hard scenes. Each is made only of a recording that is judged rightly when unaltered."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from skyfuse.pipeline.evaluation.figures import Figures, counted
from skyfuse.pipeline.extraction.empty import empty_region
from skyfuse.pipeline.robustness import alterations as scenes
from skyfuse.pipeline.robustness.reach import by_loudness, by_size, thinned
from skyfuse.pipeline.robustness.trials import CLEAN, Alteration, Trial
from skyfuse.pipeline.robustness.windows import Outcome
from skyfuse.read import UNMOVED
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.sensors.video.settings import FPS
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE

LARGE_S = 4
"""Of 4K, which takes 125 MB a second."""
MARK_S = 20

Scored = Iterator[tuple[str, bool]]


def scene_figures(results: Iterable[list[tuple[str, str, str, bool]]]) -> Figures:
    """`hard_scenes` and `reach`, each by sensor and by scene."""
    rows = [row for result in results for row in result]
    table = pd.DataFrame(rows, columns=["part", "sensor", "scene", "right"])
    figures: Figures = {"hard_scenes": {}, "reach": {}}
    for (part, sensor, scene), right in table.groupby(["part", "sensor", "scene"]).right:
        figures[part].setdefault(sensor, {})[scene] = counted(right)
    return figures


def try_scenes(trial: Trial) -> list[tuple[str, str, str, bool]]:
    clean = trial.opening()
    found = trial.predict(CLEAN, lambda _: clean).label == trial.label
    hard, reach = [("unaltered", found)], list[tuple[str, bool]]()
    if trial.sensor in CAMERAS:
        boxes = trial.boxes(len(clean))
        if np.isfinite(boxes).any():
            hard += _empty_skies(trial, clean, boxes)
            hard += _drone_in_view(trial, clean, boxes) if found else ()
            reach += by_size(trial, clean, boxes)
    elif trial.sensor == "audio":
        hard += _drone_in_earshot(trial, clean) if found else ()
        reach += by_loudness(trial, clean)
    elif found:
        faster = trial.predict(
            "accelerating", lambda _: scenes.accelerating(clean, trial.front_end.rate)
        )
        hard.append(("accelerating", faster.label == trial.label))
    parts = {"hard_scenes": hard, "reach": reach}
    return [(part, trial.sensor, name, right) for part, own in parts.items() for name, right in own]


def _drone_in_view(trial: Trial, frames: np.ndarray, boxes: np.ndarray) -> Scored:
    for fps in (1, 2):
        slow = trial.predict(f"{fps}_fps", partial(thinned, lambda: frames, fps), fps)
        yield f"{fps}_fps", slow.label == DRONE
    versions: dict[str, Alteration] = {"hovering": partial(scenes.hovering, frames)}
    if trial.sensor == "visible":
        versions["night_mode"] = partial(scenes.night_mode, frames)
    versions["inside_4k"] = partial(scenes.inside_4k, frames[: LARGE_S * FPS])
    yield from _answered(trial, versions, DRONE)
    if (np.abs(boxes[-1, :2] - boxes[0, :2]) > boxes[0, 2:]).any():
        stopped = trial.predict("stopping", partial(scenes.stopping, frames, MARK_S)).segments
        end_s = len(frames) / FPS + MARK_S - WINDOW_S
        yield "stops_for_20_s", any(s.label == DRONE and s.end_s >= end_s for s in stopped)

    first = trial.rng("first").integers(max(len(frames) - 2 * FPS, 1))
    shown = np.isin(np.arange(len(frames)), range(first, first + 2 * FPS))[:, None]
    hidden, then = np.where(shown, np.nan, boxes), np.where(shown, boxes, np.nan)
    among: dict[str, tuple[Alteration, np.ndarray]] = {
        "in_view_for_2_s": (lambda _: scenes.erased(frames, hidden), then),
        "among_snow": (partial(scenes.snowing, frames), boxes),
        "among_birds": (partial(scenes.with_birds, frames), boxes),
    }
    for name, (alter, true) in among.items():
        yield name, follows(trial.predict(name, alter), true)


def _answered(trial: Trial, versions: Mapping[str, Alteration], label: str) -> Scored:
    return ((name, trial.predict(name, each).label == label) for name, each in versions.items())


def follows(prediction: Outcome, boxes: np.ndarray) -> bool:
    """Whether the answer is drone, with a drone's track that lies mostly in the annotated box."""
    for track in prediction.tracks:
        own = track.boxes
        true = boxes[np.rint(own[:, 0] * FPS).astype(int).clip(max=len(boxes) - 1)]
        offset = own[:, 1:3] + own[:, 3:] / 2 - true[:, :2]
        inside = ((offset >= 0) & (offset <= true[:, 2:])).all(axis=1)
        if track.label == DRONE and inside.mean() > 0.5:
            return prediction.label == DRONE
    return False


def _empty_skies(trial: Trial, frames: np.ndarray, boxes: np.ndarray) -> Scored:
    region = empty_region(boxes[np.isfinite(boxes[:, 0])], *frames.shape[1:])
    empty = region.of(frames, UNMOVED) if region else None
    if empty is None or trial.predict("empty", lambda _: empty).label != BACKGROUND:
        return
    overlays = {"empty_with_snow": scenes.snowing, "empty_with_moths": scenes.with_moths}
    if trial.sensor == "thermal":
        overlays["empty_with_bad_pixels"] = scenes.with_bad_pixels
    versions = {name: partial(overlay, empty) for name, overlay in overlays.items()}
    yield from _answered(trial, versions, BACKGROUND)
    marked = trial.predict("mark", partial(scenes.with_mark, empty, MARK_S + 6))
    yield "fixed_mark_gone_in_20_s", all(each.end_s <= MARK_S for each in marked.segments)


def _drone_in_earshot(trial: Trial, sound: np.ndarray) -> Scored:
    rate = trial.front_end.rate
    versions: dict[str, Alteration] = {
        "under_50_hz_hum": lambda _: scenes.under_hum(sound, 50, rate),
        "under_60_hz_hum": lambda _: scenes.under_hum(sound, 60, rate),
        "clipped": lambda _: scenes.clipped(sound),
    }
    if trial.everyday:
        other = trial.opening(trial.everyday)
        versions["3_s_pass"] = partial(scenes.short_pass, sound, other, rate)
    return _answered(trial, versions, DRONE)
