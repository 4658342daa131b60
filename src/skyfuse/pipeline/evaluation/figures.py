"""Figures from a table of predictions, which has each one's `label`, `answer` and probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skyfuse.pipeline.evaluation.permutation import draw_swaps, margins, seed_margins
from skyfuse.vocabulary import BACKGROUND, DRONE

Figures = dict[str, Any]
Pair = tuple[pd.DataFrame, pd.DataFrame]
"""The answers before and after, for the same recordings."""
CALIBRATION_BINS = 10


def per_class(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """From counts [..., label, answer]. A ratio with nothing to count is 0."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    true, said = confusion.sum(axis=-1), confusion.sum(axis=-2)
    others = true.sum(axis=-1, keepdims=True) - true
    return {
        "recall": hits / np.maximum(true, 1),
        "precision": hits / np.maximum(said, 1),
        "f1": 2 * hits / np.maximum(true + said, 1),
        "specificity": 1 - (said - hits) / np.maximum(others, 1),
    }


def confusion(table: pd.DataFrame, classes: list[str]) -> np.ndarray:
    counts = np.zeros((len(classes),) * 2, int)
    np.add.at(counts, _cells(table, classes), 1)
    return counts


def _cells(table: pd.DataFrame, classes: list[str]) -> tuple[pd.Series, ...]:
    return tuple(table[side].map(classes.index) for side in ("label", "answer"))


def summary(table: pd.DataFrame) -> Figures:
    """Macro averages run over the classes that occur as labels; any other answer is a miss."""
    counts = confusion(table, sorted({*table.label, *table.answer}))
    occurs = counts.sum(axis=1) > 0
    macro = {f"macro_{name}": each[occurs].mean() for name, each in per_class(counts).items()}
    return {"accuracy": counts.trace() / counts.sum(), **macro, "count": len(table)}


def grouped(table: pd.DataFrame, column: str) -> Figures:
    return {str(key): summary(rows) for key, rows in table.groupby(column) if key != ""}


def by_class(table: pd.DataFrame, classes: list[str]) -> Figures:
    counts = confusion(table, classes)
    figures = per_class(counts)
    return {
        label: {name: each[index] for name, each in figures.items()} | {"count": int(count)}
        for index, (label, count) in enumerate(zip(classes, counts.sum(axis=1), strict=True))
        if count
    }


def share(chosen: pd.Series) -> float | None:
    return float(chosen.mean()) if len(chosen) else None


def drone_rates(table: pd.DataFrame) -> Figures:
    called, is_drone = table.answer == DRONE, table.label == DRONE
    return {"recall": share(called[is_drone]), "false_alarm_rate": share(called[~is_drone])}


def counted(chosen: pd.Series) -> Figures:
    return {"count": int(chosen.sum()), "of": len(chosen), "share": share(chosen)}


def false_drone_segments(background: pd.DataFrame) -> Figures:
    segments, hours = int(background.drone_segments.sum()), background.duration_s.sum() / 3600
    return {"per_hour": segments / hours if hours else None, "segments": segments, "hours": hours}


def alarms(table: pd.DataFrame) -> Figures:
    empty, drones = table[table.label == BACKGROUND], table[table.label == DRONE]
    return {
        "drones_found": counted(drones.answer == DRONE),
        "empty_alarming": counted(empty.answer != BACKGROUND),
        "false_drone_segments": false_drone_segments(empty),
    }


def false_alarms(table: pd.DataFrame) -> Figures:
    return {"false_alarm_rate": share(table.answer != BACKGROUND), "count": len(table)}


def reliability(table: pd.DataFrame) -> pd.DataFrame:
    """Confidence, accuracy and count in equal bins of the answer's probability."""
    bins = np.minimum(table.confidence * CALIBRATION_BINS // 1, CALIBRATION_BINS - 1)
    groups = table.assign(right=table.label == table.answer).groupby(bins.to_numpy())
    return groups.agg(
        confidence=("confidence", "mean"), accuracy=("right", "mean"), size=("right", "size")
    )


def calibration_error(table: pd.DataFrame) -> float:
    bins = reliability(table)
    return float(np.average((bins.confidence - bins.accuracy).abs(), weights=bins["size"]))


def intervals(table: pd.DataFrame, classes: list[str], resamples: int) -> Figures:
    """95% intervals from drawing each class's scenes with replacement, so none goes missing.

    One scene would be drawn every time, so a class that has no more has its recordings drawn.
    """
    rng = np.random.default_rng(0)
    counts = np.zeros((resamples, len(classes), len(classes)))
    for _, rows in table.groupby(["sensor", "label"]):
        units = rows if rows.scene.nunique() > 1 else rows.assign(scene=range(len(rows)))
        each = _by_scene(units, classes, pd.Index(sorted(set(units.scene))))
        drawn = rng.multinomial(len(each), np.full(len(each), 1 / len(each)), resamples)
        counts += np.tensordot(drawn, each, 1)
    return {
        name: dict(zip(("low", "high"), np.percentile(drawn, [2.5, 97.5]).tolist(), strict=True))
        for name, drawn in _figures(counts, table, classes).items()
    }


def main_figures(table: pd.DataFrame) -> dict[str, float]:
    """The figures that have intervals, and that runs are compared on."""
    classes = sorted({*table.label, *table.answer})
    figures = _figures(confusion(table, classes)[None], table, classes)
    return {name: float(each[0]) for name, each in figures.items()}


def paired_gains(
    before: pd.DataFrame, after: pd.DataFrame, classes: list[str], resamples: int
) -> Figures:
    """Two sets of answers for the same recordings, with 95% intervals that hold together."""
    return family_gains({"": [(before, after)]}, classes, resamples, 0.05)[""]


def family_gains(
    groups: Mapping[str, Sequence[Pair]], classes: list[str], resamples: int, level: float
) -> Figures:
    """Each group's figures before and after, as means over its pairs, which are one to a seed.

    If the runs differ only by chance, the probability that any interval of any group excludes zero
    is at most `level`. A scene is swapped in every group and seed at once.
    """
    every_scene = pd.concat(before.scene for pairs in groups.values() for before, _ in pairs)
    scenes = pd.Index(every_scene.unique()).sort_values()
    swaps = draw_swaps(len(scenes), resamples)
    # Each figure as [seed, before or after, draw].
    drawn: dict[tuple[str, str], np.ndarray] = {}
    for group, pairs in groups.items():
        seeds = [_swapped(pair, classes, scenes, swaps) for pair in pairs]
        drawn |= {(group, name): np.array([s[name] for s in seeds]) for name in seeds[0]}
    changes = np.array([sides[:, 1] - sides[:, 0] for sides in drawn.values()])
    reach = np.maximum(margins(changes.mean(axis=1), level), seed_margins(changes[..., 0]))
    gains: Figures = {group: {} for group in groups}
    for ((group, name), sides), margin in zip(drawn.items(), reach.tolist(), strict=True):
        before, after = sides[..., 0].mean(axis=0).tolist()
        gain = round(after - before, 12)
        gains[group][name] = {"before": before, "after": after, "gain": gain}
        gains[group][name] |= {"low": max(gain - margin, -1.0), "high": min(gain + margin, 1.0)}
    return gains


def _swapped(
    pair: Pair, classes: list[str], scenes: pd.Index, swaps: np.ndarray
) -> dict[str, np.ndarray]:
    """Each figure as [before or after, draw]."""
    before, after = (_by_scene(table, classes, scenes) for table in pair)
    differs = (before != after).any(axis=(1, 2))
    # The draws stay innermost in memory, which makes the sums over classes several times faster.
    moved = np.moveaxis(np.tensordot((after - before)[differs], swaps[differs], (0, 0)), -1, 0)
    old = _figures(before.sum(axis=0) + moved, pair[0], classes)
    new = _figures(after.sum(axis=0) - moved, pair[0], classes)
    return {name: np.array([old[name], new[name]]) for name in old}


def _by_scene(table: pd.DataFrame, classes: list[str], scenes: pd.Index) -> np.ndarray:
    """Counts [scene, label, answer]."""
    counts = np.zeros((len(scenes), len(classes), len(classes)))
    np.add.at(counts, (scenes.get_indexer(table.scene), *_cells(table, classes)), 1)
    return counts


def _figures(counts: np.ndarray, table: pd.DataFrame, classes: list[str]) -> dict[str, np.ndarray]:
    figures, labels = per_class(counts), set(table.label.unique())
    drawn_figures = {
        "accuracy": counts.trace(axis1=1, axis2=2) / counts.sum(axis=(1, 2)),
        "macro_f1": figures["f1"][:, [each in labels for each in classes]].mean(axis=1),
    }
    if DRONE in labels:
        drone = classes.index(DRONE)
        drawn_figures["drone_recall"] = figures["recall"][:, drone]
        drawn_figures["drone_false_alarm_rate"] = 1 - figures["specificity"][:, drone]
    return drawn_figures
