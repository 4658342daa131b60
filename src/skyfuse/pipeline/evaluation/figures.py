"""Figures from a table of predictions, which has each one's `label`, `answer` and probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from skyfuse.vocabulary import BACKGROUND, DRONE

Figures = dict[str, Any]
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
    np.add.at(counts, tuple(table[side].map(classes.index) for side in ("label", "answer")), 1)
    return counts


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
    """95% intervals from drawing each class's scenes with replacement, so none goes missing."""
    return {name: _bounds(drawn) for name, drawn in _draw(table, classes, resamples).items()}


def paired_gains(
    before: pd.DataFrame, after: pd.DataFrame, classes: list[str], resamples: int
) -> Figures:
    """Two sets of answers for the same recordings. Each draw of scenes serves both."""
    exact = [_figures(confusion(each, classes)[None], each, classes) for each in (before, after)]
    old, new = (_draw(each, classes, resamples) for each in (before, after))
    gains = {}
    for name in old:
        was, now = (float(each[name][0]) for each in exact)
        gains[name] = {"before": was, "after": now, "gain": now - was}
        gains[name] |= _bounds(new[name] - old[name])
    return gains


def _bounds(drawn: np.ndarray) -> dict[str, float]:
    return dict(zip(("low", "high"), np.percentile(drawn, [2.5, 97.5]).tolist(), strict=True))


def _draw(table: pd.DataFrame, classes: list[str], resamples: int) -> dict[str, np.ndarray]:
    """The draws depend on the scenes and their labels, and not on the answers."""
    rng = np.random.default_rng(0)
    counts = np.zeros((resamples, len(classes), len(classes)))
    for _, rows in table.groupby(["sensor", "label"]):
        scenes = np.array([confusion(scene, classes) for _, scene in rows.groupby("scene")])
        drawn = rng.multinomial(len(scenes), np.full(len(scenes), 1 / len(scenes)), resamples)
        counts += np.tensordot(drawn, scenes, 1)
    return _figures(counts, table, classes)


def _figures(counts: np.ndarray, table: pd.DataFrame, classes: list[str]) -> dict[str, np.ndarray]:
    figures, occurs = per_class(counts), np.isin(classes, table.label)
    drawn_figures = {
        "accuracy": counts.trace(axis1=1, axis2=2) / counts.sum(axis=(1, 2)),
        "macro_f1": figures["f1"][:, occurs].mean(axis=1),
    }
    if DRONE in set(table.label):
        drone = classes.index(DRONE)
        drawn_figures["drone_recall"] = figures["recall"][:, drone]
        drawn_figures["drone_false_alarm_rate"] = 1 - figures["specificity"][:, drone]
    return drawn_figures
