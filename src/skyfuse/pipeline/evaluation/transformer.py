"""What the Transformer is worth, beside something else that answered the same questions."""

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import FUSED, SINGLE
from skyfuse.pipeline.corpus.store import EMPTY
from skyfuse.pipeline.evaluation.answers import LONG
from skyfuse.pipeline.evaluation.figures import Figures, false_alarms, paired_gains, summary
from skyfuse.pipeline.evaluation.permutation import draw_swaps, margins


def gains_over(
    name: str, of: dict[str, pd.DataFrame], classes: list[str], resamples: int
) -> Figures:
    """`of` has the answers by kind. Those of the other start with its `name`, and are `before`."""
    plain, trained = of[f"{name}_{SINGLE}"], of[SINGLE]
    figures = paired_gains(plain, trained, classes, resamples)
    figures["by_sensor"] = {
        sensor: paired_gains(plain[plain.sensor == sensor], rows, classes, resamples)["macro_f1"]
        for sensor, rows in trained.groupby("sensor")
    }
    for title, kind, measure, key in (
        ("composed_macro_f1", FUSED, summary, "macro_f1"),
        ("empty_sky_false_alarm_rate", EMPTY, false_alarms, "false_alarm_rate"),
    ):
        if kind in of:
            before, after = (measure(of[each])[key] for each in (f"{name}_{kind}", kind))
            figures[title] = {"before": before, "after": after, "gain": after - before}
    if LONG in of:
        gain = scene_gain(of[f"{name}_{LONG}"], of[LONG], resamples)
        figures["long_scenes"] = {"data": "simulated"} | gain
    return figures


def scene_gain(before: pd.DataFrame, after: pd.DataFrame, resamples: int) -> Figures:
    """In macro F1. Scenes share recordings, so a fold's whole class is swapped at a time."""
    old, new = (
        each.groupby(["label", "model"])[["found", "missed", "false"]].sum()
        for each in (before, after)
    )
    moved = (new - old).to_numpy()[..., None] * draw_swaps(len(old), resamples)[:, None]
    of_class = pd.get_dummies(old.index.get_level_values("label")).to_numpy(float).T

    def macro_f1(counts: np.ndarray) -> np.ndarray:
        found, missed, false = np.tensordot(of_class, counts, 1).transpose(1, 0, 2)
        return (2 * found / np.maximum(2 * found + missed + false, 1)).mean(axis=0)

    was, now = (
        macro_f1(old.to_numpy()[..., None] + moved),
        macro_f1(new.to_numpy()[..., None] - moved),
    )
    gain, (margin,) = now[0] - was[0], margins((now - was)[None], 0.05)
    return {
        "before": was[0],
        "after": now[0],
        "gain": gain,
        "low": gain - margin,
        "high": gain + margin,
    }
