"""The figures of events and controls in metrics/test.json."""

import pandas as pd

from skyfuse.pipeline.corpus.corpus import DECLARED, FUSED, QUIET_SKY, QUIET_SOUND, SINGLE
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.store import EMPTY
from skyfuse.pipeline.evaluation.answers import (
    ALONE,
    BESIDE,
    FAINT,
    NO_DRONE,
    PRODUCT,
    STATIC,
    SUBSET,
    TRACKED,
    UNINFORMATIVE,
)
from skyfuse.pipeline.evaluation.figures import (
    Figures,
    counted,
    drone_rates,
    false_alarms,
    false_drone_segments,
    grouped,
    summary,
)
from skyfuse.pipeline.evaluation.tracking import idf1
from skyfuse.pipeline.evaluation.transformer import gains_over
from skyfuse.vocabulary import BACKGROUND

COMPOSED = (
    "composed from separate recordings, whose sensors err more independently than real ones would"
)


def event_figures(table: pd.DataFrame, classes: list[str], resamples: int) -> Figures:
    """Figures of the events and controls that the corpus allows."""
    table = without_outside(table)
    of = dict(list(table.groupby("kind")))
    figures: Figures = {}
    if FUSED in of:
        figures["fused"] = {"events": COMPOSED} | summary(of[FUSED])
        figures["fused"]["product_of_sensors"] = summary(of[PRODUCT])
        figures["fused"]["by_fold"] = grouped(of[FUSED], "model")
        figures["fused"]["by_subset"] = grouped(pd.concat([of[SUBSET], of[FUSED]]), "sensors")
    for kind in (QUIET_SOUND, QUIET_SKY):
        if kind in of:
            figures[kind] = {
                "events": "composed",
                "drone_recall": drone_rates(of[kind])["recall"],
                "drone_recall_without_it": drone_rates(of[f"{kind}_{ALONE}"])["recall"],
            }
    if DECLARED in of:
        figures["declared_events"] = summary(of[DECLARED])
    if EMPTY in of:
        figures["empty_sky"] = false_alarms(of[EMPTY]) | {
            f"by_{column}": {str(k): false_alarms(rows) for k, rows in of[EMPTY].groupby(column)}
            for column in ("sensor", "model")
        }
        figures["empty_sky"]["by_fold"] = figures["empty_sky"].pop("by_model")
    figures["uninformative"] = {"data": "simulated"} | false_alarms(of[UNINFORMATIVE])
    static = of[UNINFORMATIVE][of[UNINFORMATIVE].sensors == "radar"]
    figures["radar_background"] = {"data": "simulated"} | false_alarms(static)
    quiet = table[table.kind.isin([SINGLE, EMPTY]) & (table.label == BACKGROUND)]
    figures["false_drone_segments"] = {
        "recordings": "background recordings, and clips cropped to a region without a target",
        **false_drone_segments(quiet),
        "by_sensor": {"radar": {"data": "simulated"} | false_drone_segments(of[STATIC])}
        | {sensor: false_drone_segments(rows) for sensor, rows in quiet.groupby("sensor")},
    }
    noticed = of[SINGLE][(of[SINGLE].label != BACKGROUND) & (of[SINGLE].segments > 0)]
    figures["announced_within_2_s"] = {
        sensor: counted(rows.announced_s <= 2) for sensor, rows in noticed.groupby("sensor")
    }
    figures["pairs"] = {"events": "composed"} | {
        kind: {column: counted(of[kind][column]) for column in ("together", "alone")}
        for kind in (BESIDE, FAINT, NO_DRONE)
        if kind in of
    }
    if TRACKED in of:
        by_sensor = {sensor: idf1(rows) for sensor, rows in of[TRACKED].groupby("sensor")}
        figures["tracking"] = idf1(of[TRACKED]) | {"by_sensor": by_sensor}
    others = [kind.removesuffix(f"_{SINGLE}") for kind in of if kind.endswith(f"_{SINGLE}")]
    figures["transformer"] = {name: gains_over(name, of, classes, resamples) for name in others}
    return figures
