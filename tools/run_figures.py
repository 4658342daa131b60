"""The figures that runs are compared on, by group of recordings, and the test of their changes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.manifest import OUTSIDE
from skyfuse.pipeline.evaluation.field_figures import field_groups
from skyfuse.pipeline.evaluation.figures import Pair, family_gains, main_figures
from skyfuse.vocabulary import DRONE, SkyfuseError
from tools.results import on_both

# The swaps take scenes to be independent, but another seed moves a fold's scenes a little together.
# Testing at 1% leaves room for that within the 5% that is promised.
LEVEL = 0.01
RESAMPLES = 10_000
FOLDS, FIELD, NO_DRONE = "folds", "field", "no drone"
TITLES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "drone_recall": "drones found",
    "drone_false_alarm_rate": "false drones",
}


def sets(table: pd.DataFrame) -> pd.Series:
    """Each row's test set. Outside recordings lie in folds too, but are reported beside them."""
    field = table.fold.isna() if "fold" in table else True
    outside = table.name.str.startswith(f"{OUTSIDE}/")
    return pd.Series(np.where(field, FIELD, np.where(outside, OUTSIDE, FOLDS)), table.index)


def groups(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Which rows each group has, if it has any."""
    of = sets(table)
    folds, field = of == FOLDS, of == FIELD
    found = {
        FOLDS: folds,
        **{name: folds & (table.sensor == name) for name in sorted(table.sensor.unique())},
        OUTSIDE: of == OUTSIDE,
        **{f"{FIELD} {name}": field & own for name, own in field_groups(table).items()},
    }
    return {name: chosen for name, chosen in found.items() if chosen.any()}


def named_figures(table: pd.DataFrame) -> dict[str, float]:
    """One run's figures, under names such as `thermal macro F1` and `field sound drones found`."""
    (table,) = in_shared_classes([table])
    return {
        f"{group} {TITLES[key]}": value
        for group, chosen in groups(table).items()
        for key, value in main_figures(table[chosen]).items()
    }


def in_shared_classes(runs: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """If any run answers `no drone`, that stands for every other class in all of them."""
    if not any((run.answer == NO_DRONE).any() for run in runs):
        return list(runs)
    sides = ("label", "answer")
    return [
        run.assign(**{s: run[s].where(run[s] == DRONE, NO_DRONE) for s in sides}) for run in runs
    ]


def paired(before: Sequence[pd.DataFrame], after: Sequence[pd.DataFrame]) -> list[Pair]:
    """Each seed's two runs, on the recordings that all scored, with the first one's scenes."""
    runs = in_shared_classes(on_both(*before, *after))
    if runs[0].empty:
        raise SkyfuseError("The runs scored no recording in common.")
    runs = [run.assign(scene=runs[0].scene) for run in runs]
    return list(zip(runs[: len(before)], runs[len(before) :], strict=True))


def changes(pairs: Sequence[Pair]) -> pd.DataFrame:
    """A row for each of `named_figures`, from what `paired` gives. Figures are means over seeds.

    The columns are group, figure, before, after, gain, low, high and beyond_chance.
    """
    classes = sorted({c for pair in pairs for run in pair for c in (*run.label, *run.answer)})
    family = {
        group: [(before[chosen], after[chosen]) for before, after in pairs]
        for group, chosen in groups(pairs[0][0]).items()
    }
    table = pd.DataFrame(
        {"group": group, "figure": TITLES[key]} | each
        for group, gains in family_gains(family, classes, RESAMPLES, LEVEL).items()
        for key, each in gains.items()
    )
    table.index = (table.group + " " + table.figure).to_numpy()
    return table.assign(beyond_chance=(table.low > 0) | (table.high < 0))
