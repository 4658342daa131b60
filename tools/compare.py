"""Compares two runs on the recordings that both scored."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from skyfuse.output.text import printable
from skyfuse.pipeline.corpus.ingest.outside import OUTSIDE
from skyfuse.pipeline.evaluation.field_figures import GROUPS
from skyfuse.pipeline.evaluation.figures import paired_gains
from skyfuse.vocabulary import SkyfuseError
from tools.results import on_both, read_answers

RESAMPLES = 2000
TITLES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "drone_recall": "drones found",
    "drone_false_alarm_rate": "false drones",
}


def compare(root: Path, before: str, after: str) -> Iterator[str]:
    """The lines of the report."""
    sets = [("Folds", *(read_answers(root, run, "predictions") for run in (before, after)))]
    try:
        sets.append(("Field", *(read_answers(root, run, "field") for run in (before, after))))
    except SkyfuseError as error:
        yield f"The field recordings are not compared: {error}\n"
    shared = [on_both(old, new) for _, old, new in sets]
    if not any(len(old) for old, _ in shared):
        raise SkyfuseError(f"{before} and {after} scored no recording in common.")
    for (title, all_old, all_new), (old, new) in zip(sets, shared, strict=True):
        yield f"{title}: {len(old)} recordings in both, of {len(all_old)} and {len(all_new)}"
        if len(old):
            yield from _gains(old, new.assign(scene=old.scene), before, after)
            yield from _changes(old, new)
        yield ""
    yield "Intervals are 95%, from drawing scenes with replacement, the same ones for both runs."


def _groups(table: pd.DataFrame) -> dict[str, pd.Series]:
    if "fold" not in table:
        return {name: table.sensor.isin(sensors) for name, sensors in GROUPS.items()}
    outside = table.name.str.startswith(f"{OUTSIDE}/")
    by_sensor = {name: ~outside & (table.sensor == name) for name in sorted(set(table.sensor))}
    return {"all": ~outside, **by_sensor, OUTSIDE: outside}


def _gains(old: pd.DataFrame, new: pd.DataFrame, before: str, after: str) -> Iterator[str]:
    classes = sorted({*old.label, *old.answer, *new.answer})
    yield f"  {'':<28}{before[-11:]:>12}{after[-11:]:>12}{'change':>9}  paired interval"
    for group, chosen in _groups(old).items():
        gains = paired_gains(old[chosen], new[chosen], classes, RESAMPLES) if chosen.any() else {}
        for key, each in gains.items():
            name = f"{group} ({chosen.sum()})" if key == "accuracy" else ""
            figures = "{before:>12.3f}{after:>12.3f}{gain:>+9.3f}  {low:+.3f} to {high:+.3f}"
            beyond = "  beyond chance" if each["low"] > 0 or each["high"] < 0 else ""
            yield f"  {name:<15}{TITLES[key]:<13}{figures.format(**each)}{beyond}"


def _changes(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    changed = old.assign(now=new.answer)[old.answer != new.answer]
    kinds = {
        "Now right": changed.now == changed.label,
        "Now wrong": changed.answer == changed.label,
        "Wrong in another way": (changed.now != changed.label) & (changed.answer != changed.label),
    }
    for title, chosen in kinds.items():
        yield f"  {title}: {chosen.sum()}"
        for row in changed[chosen].itertuples():
            yield printable(f"    {row.name} ({row.label}): {row.answer} -> {row.now}")
