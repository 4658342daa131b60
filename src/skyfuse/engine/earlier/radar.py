"""The input of format 1's radar encoder: a spectrum, with only a straight flight taken out."""

from collections.abc import Iterator

import numpy as np

from skyfuse.read import Block, Radar, in_turn
from skyfuse.sensors.common.spectra import power_frames
from skyfuse.sensors.radar import features
from skyfuse.sensors.radar.features import BINS, RADAR_RATE, STILL_RAD, RadarRows


class RadarFrontEnd(features.RadarFrontEnd):
    def read(self, source: Radar) -> Iterator[Block]:
        phase = source.phase
        if source.rate != RADAR_RATE:
            from scipy.signal import resample_poly

            phase = resample_poly(phase, RADAR_RATE, round(source.rate), padtype="line")
        return in_turn(np.split(phase, range(RADAR_RATE, len(phase), RADAR_RATE)), RADAR_RATE)

    def describe(self, signal: np.ndarray) -> RadarRows:
        steps = np.linspace(-1, 1, len(signal))
        motion = signal - np.polyval(np.polyfit(steps, signal, self.settings.trend_degree), steps)
        if motion.std() < STILL_RAD:
            return RadarRows.zeros()
        motion = np.pad(motion, (0, max(2 * BINS - len(motion), 0)), "symmetric")
        doppler = power_frames(motion, 2 * BINS, BINS // 2).mean(axis=0)[1:]
        return RadarRows.one(doppler=doppler, rhythm=np.zeros((2, BINS)))
