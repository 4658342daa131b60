"""Lays out metrics/field.json from the table of answers on field recordings."""

import pandas as pd

from skyfuse.pipeline.evaluation.figures import Figures, alarms, calibration_error, counted, share
from skyfuse.pipeline.evaluation.headline import by_sensor, set_hash
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE

SHOWN = "flyers_named", "drones_found", "empty_alarming"


def field_groups(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Which rows are of each kind."""
    # The folds have no such column.
    seen, still = table.sensor.isin(CAMERAS), table.reindex(columns=["still"]).still.eq(True)
    return {"video": seen & ~still, "stills": seen & still, "sound": table.sensor == "audio"}


def field_figures(table: pd.DataFrame) -> Figures:
    return {name: _figures(table[own]) for name, own in field_groups(table).items() if own.any()}


def field_headline(table: pd.DataFrame) -> dict[str, Figures]:
    def counts(rows: pd.DataFrame) -> Figures:
        figures = _figures(rows)
        found = {name: figures[name]["count"] for name in SHOWN}
        return found | {"false_drones_an_hour": figures["false_drone_segments"]["per_hour"]}

    return by_sensor(set_hash(table), table, counts)


def _figures(table: pd.DataFrame) -> Figures:
    targets = table[table.label != BACKGROUND]
    others, right = targets[targets.label != DRONE], table.answer == table.label
    return alarms(table) | {
        "flyers_named": counted(targets.answer == targets.label),
        "other_flyers_called_drones": counted(others.answer == DRONE),
        "calibration": {
            "error": calibration_error(table),
            "confidence_when_right": share(table.confidence[right]),
            "confidence_when_wrong": share(table.confidence[~right]),
        },
    }
