"""The few figures that sum up a run."""

from pathlib import Path

from skyfuse.vocabulary import SENSORS
from tools.results import WORKSPACE, figures_of

FIGURES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    **{f"by_sensor.{sensor}.macro_f1": f"  {sensor}" for sensor in SENSORS},
    **{f"own.by_sensor.{sensor}.macro_f1": f"  own {sensor}" for sensor in SENSORS},
    "fused.macro_f1": "  composed events",
    "drone.recall": "Drones found",
    "drone.false_alarm_rate": "False drone alarms",
    "calibration_error": "Calibration error",
}

FIELD = {
    "video.flyers_named": "Targets named in video",
    "video.empty_alarming": "Empty videos that alarm",
    "stills.flyers_named": "Targets named in stills",
    "sound.drones_found": "Drones heard",
    "sound.empty_alarming": "Other sounds that alarm",
}


def headline(results: Path) -> str:
    """The figures in `results`/metrics, less those that its recordings cannot give."""
    test = figures_of(results, WORKSPACE)
    rows = [
        f"  {name:<25}{test[key]:.3f}" for key, name in FIGURES.items() if test.get(key) is not None
    ]
    where = f"All figures are in {results / 'metrics'}/ and the plots in {results / 'plots'}/."
    field = [
        f"  {name:<25}{test[f'field.{key}.count']} of {test[f'field.{key}.of']}"
        for key, name in FIELD.items()
        if f"field.{key}.of" in test
    ]
    if field:
        field.insert(0, f"\nThe release model on {test['field.data']} field recordings:")
    return "\n".join([*field, f"\nHeld-out results on {test['data']} recordings:", *rows, where])
