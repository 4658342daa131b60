"""The table that `dvc metrics show` prints: a file for each figure, and a column for each sensor.

The files lie under the name of the recordings that they were measured on. Another test set has
another name, so no diff sets the two against each other.
"""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from skyfuse.files import digest, write_json
from skyfuse.pipeline.evaluation.figures import Figures, drone_rates, summary

ALL = "all"


def set_hash(table: pd.DataFrame) -> str:
    """Of the recordings and their labels."""
    return digest(sorted(zip(table.name, table.sensor, table.label, strict=True)))[:4]


def whole_set_name(samples: pd.DataFrame) -> str:
    title = samples.model.iloc[0] if samples.model.nunique() == 1 else "folds"
    return f"{title}-{set_hash(samples)}"


def headline(samples: pd.DataFrame) -> dict[str, Figures]:
    """Each fold's F1 has the name that it has in a run of that fold alone."""
    found = by_sensor(whole_set_name(samples), samples, _main_figures)
    for _, rows in samples.groupby("model"):
        found |= by_sensor(whole_set_name(rows), rows, lambda r: {"f1": summary(r)["macro_f1"]})
    return found


def by_sensor(
    name: str, table: pd.DataFrame, measure: Callable[[pd.DataFrame], Figures]
) -> dict[str, Figures]:
    """Rows of the table, by their path."""
    found: dict[str, Figures] = {}
    for column, rows in [(ALL, table), *table.groupby("sensor")] if len(table) else ():
        for figure, value in measure(rows).items():
            found.setdefault(f"{name}/{figure}", {})[column] = value
    return found


def write_rows(rows: dict[str, Figures], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, columns in rows.items():
        write_json(folder / f"{name}.json", columns)


def _main_figures(table: pd.DataFrame) -> Figures:
    """The paper's five, of which all but accuracy are macro averages, and two for drones."""
    rates = drone_rates(table)
    five = {name.removeprefix("macro_"): v for name, v in summary(table).items() if name != "count"}
    return five | {"drones_found": rates["recall"], "false_drones": rates["false_alarm_rate"]}
