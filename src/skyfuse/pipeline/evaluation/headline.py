"""The few figures that DVC shows, each under the name of the recordings that it was measured on.

A figure from another test set has another name, so no diff sets the two against each other.
"""

import pandas as pd

from skyfuse.files import digest
from skyfuse.pipeline.evaluation.figures import Figures, drone_rates, summary
from skyfuse.vocabulary import CAMERAS

PAPERS_FIVE = ("accuracy", "macro_recall", "macro_precision", "macro_f1", "macro_specificity")


def set_name(title: str, table: pd.DataFrame) -> str:
    """The title, and a short hash of the recordings and their labels."""
    members = sorted(zip(table.name, table.sensor, table.label, strict=True))
    return f"{title}-{digest(members)[:4]}"


def whole_set_name(samples: pd.DataFrame) -> str:
    return set_name(samples.model.iloc[0] if samples.model.nunique() == 1 else "folds", samples)


def headline(samples: pd.DataFrame) -> Figures:
    """Each fold's macro F1 has the name that it has in a run of that fold alone."""
    pooled, rates = summary(samples), drone_rates(samples)
    figures = {name: pooled[name] for name in PAPERS_FIVE}
    for sensor, rows in samples[samples.sensor.isin([*CAMERAS, "audio"])].groupby("sensor"):
        figures[f"{sensor}_f1"] = summary(rows)["macro_f1"]
    figures |= {"drones_found": rates["recall"], "false_drones": rates["false_alarm_rate"]}
    found = {whole_set_name(samples): figures}
    for model, rows in samples.groupby("model"):
        found.setdefault(set_name(model, rows), {"macro_f1": summary(rows)["macro_f1"]})
    return found
