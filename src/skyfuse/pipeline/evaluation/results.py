"""The figures of single recordings in metrics/test.json."""

import pandas as pd
from sklearn.metrics import average_precision_score

from skyfuse.pipeline.corpus.corpus import SINGLE
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.evaluation.figures import (
    Figures,
    alarms,
    by_class,
    calibration_error,
    counted,
    drone_rates,
    grouped,
    intervals,
    summary,
)
from skyfuse.pipeline.evaluation.headline import whole_set_name
from skyfuse.vocabulary import DRONE

SVANSTROM = "svanstrom/"


def benchmark(table: pd.DataFrame) -> pd.DataFrame:
    """The test samples that the first figures count."""
    return without_outside(table[table.kind == SINGLE])


def recording_figures(table: pd.DataFrame, classes: list[str], resamples: int) -> Figures:
    """The first figures count every test sample. All others count each recording once."""
    samples = benchmark(table)
    once = samples.drop_duplicates("recording")
    public, own = once[once.origin == "catalogue"], once[once.origin == "own"]

    def by_sensor(rows: pd.DataFrame) -> Figures:
        return {
            sensor: summary(each)
            | {"interval": intervals(each, classes, resamples), "by_fold": grouped(each, "fold")}
            | {"by_distance": grouped(each, "distance"), "by_class": by_class(each, classes)}
            for sensor, each in rows.groupby("sensor")
        }

    figures: Figures = {
        "data": "simulated" if samples.simulated.any() else "real",
        "test_set": whole_set_name(samples),
        **summary(samples),
        "by_class": by_class(samples, classes),
        "by_sensor": by_sensor(public),
        "by_fold": grouped(once, "fold"),
        "interval": intervals(once, classes, resamples),
        "calibration_error": calibration_error(once),
        "drone": _drone_figures(once),
    }
    sounds = public[(public.sensor == "audio") & public.name.str.startswith(SVANSTROM)]
    if len(sounds):
        figures["by_sensor"]["audio"]["svanstrom"] = summary(sounds)
    if len(own):
        figures["own"] = summary(own) | {"by_sensor": by_sensor(own)}
    everything = table[table.kind == SINGLE].drop_duplicates("recording")
    if len(outside := everything.drop(once.index)):
        figures["outside"] = {name: alarms(rows) for name, rows in outside.groupby("sensor")}
        figures["with_outside"] = summary(everything) | {"by_sensor": grouped(everything, "sensor")}
    return figures


def _drone_figures(table: pd.DataFrame) -> Figures:
    figures = drone_rates(table)
    if (table.label == DRONE).any():
        figures["average_precision"] = average_precision_score(table.label == DRONE, table.p_drone)
    for column in ("sensor", "fold", "distance"):
        groups = table[table[column] != ""].groupby(column)
        figures[f"by_{column}"] = {str(key): drone_rates(rows) for key, rows in groups}
    figures["birds_called_drones"] = {
        sensor: counted(rows.answer == DRONE)
        for sensor, rows in table[table.label == "bird"].groupby("sensor")
    }
    found = (table.answer == DRONE)[table.label == DRONE]
    if len(found):
        worst = found.groupby(table.fold).mean().idxmin()
        figures["worst_fold"] = {"fold": int(worst)} | counted(found[table.fold == worst])
    return figures
