"""Lays out metrics/field.json from the table of answers on field recordings."""

import pandas as pd

from skyfuse.pipeline.evaluation.figures import Figures, alarms, calibration_error, counted, share
from skyfuse.pipeline.evaluation.headline import set_name
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE

GROUPS = {"video": CAMERAS, "sound": ("audio",)}


def field_figures(table: pd.DataFrame) -> Figures:
    groups = {name: table[table.sensor.isin(sensors)] for name, sensors in GROUPS.items()}
    return {name: _figures(rows) for name, rows in groups.items() if len(rows)}


def field_headline(table: pd.DataFrame) -> Figures:
    figures = field_figures(table)
    found = {}
    if video := figures.get("video"):
        found["flyers_named"] = video["flyers_named"]["count"]
        found["empty_videos_alarming"] = video["empty_alarming"]["count"]
    if sound := figures.get("sound"):
        found["drones_heard"] = sound["drones_found"]["count"]
        found["false_drones_heard_an_hour"] = sound["false_drone_segments"]["per_hour"]
    return {set_name("field", table): found} if found else {}


def _figures(table: pd.DataFrame) -> Figures:
    flyers = table[table.label != BACKGROUND]
    others, right = flyers[flyers.label != DRONE], table.answer == table.label
    return alarms(table) | {
        "flyers_named": counted(flyers.answer == flyers.label),
        "other_flyers_called_drones": counted(others.answer == DRONE),
        "calibration": {
            "error": calibration_error(table),
            "confidence_when_right": share(table.confidence[right]),
            "confidence_when_wrong": share(table.confidence[~right]),
        },
    }
