"""Hands windows that are already described to the monitor that `skyfuse predict` runs."""

import math
from collections.abc import Sequence

from skyfuse.engine.answer import Answer
from skyfuse.engine.looks import Look
from skyfuse.engine.model_file import Calibration
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.odds import Scale
from skyfuse.engine.runtime import Runtime


def replay(
    runtime: Runtime, sources: Sequence[Sequence[Look]], calibration: Calibration | None = None
) -> Answer:
    calibration = calibration or runtime.info.calibration
    sensors = [looks[0].sensor for looks in sources]
    monitor = Monitor(runtime, sensors, calibration, patience_s=math.inf)
    answer = Answer(sensors, Scale(runtime.info.classes, calibration.temperature))
    for source, looks in enumerate(sources):
        answer.add(monitor.notice(source, looks, looks[-1].span.end_s))
        answer.add(monitor.end(source))
    return answer
