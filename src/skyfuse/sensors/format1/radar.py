"""The features of one window of radar: the micro-Doppler spectrum of the return's phase."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from skyfuse.read import Block, Radar, in_turn
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.spectra import log_power, power_frames
from skyfuse.sensors.common.windows import Span
from skyfuse.vocabulary import Settings

RADAR_RATE = 1000
BINS = 128
STILL_RAD = 1e-7


class RadarSettings(Settings):
    trend_degree: Annotated[int, Field(ge=0, le=5)] = 1
    """Static clutter adds a constant to the phase, and steady flight a slope."""


@dataclass(frozen=True, eq=False)
class RadarRows(Rows):
    """Power as features, and its logarithm as inputs."""

    doppler: Annotated[np.ndarray, BINS]


class RadarFrontEnd(FrontEnd):
    kind, rate, features, inputs = "radar", RADAR_RATE, RadarRows, RadarRows

    def __init__(self, settings: RadarSettings) -> None:
        self.settings = settings

    def read(self, source: Radar) -> Iterator[Block]:
        phase = source.phase
        if source.rate != RADAR_RATE:
            from scipy.signal import resample_poly

            phase = resample_poly(phase, RADAR_RATE, round(source.rate), padtype="line")
        seconds = (phase[at : at + RADAR_RATE] for at in range(0, len(phase), RADAR_RATE))
        return in_turn(seconds, RADAR_RATE)

    def describe(self, signal: np.ndarray) -> RadarRows:
        """One row for a window of unwrapped phase, or none if it never varies."""
        steps = np.linspace(-1, 1, len(signal))
        motion = signal - np.polyval(np.polyfit(steps, signal, self.settings.trend_degree), steps)
        if motion.std() < STILL_RAD:
            return RadarRows.zeros()
        motion = np.pad(motion, (0, max(2 * BINS - len(motion), 0)), "symmetric")
        return RadarRows.one(doppler=power_frames(motion, 2 * BINS, BINS // 2).mean(axis=0)[1:])

    def normalize(self, span: Span, power: RadarRows) -> RadarRows:
        return RadarRows(log_power(power.doppler))
