"""Deals batches of radar rows, real and simulated, with random changes that keep their class."""

import numpy as np

from skyfuse.pipeline.encoders.common.spectra import SpectrumExamples, gains, stretched
from skyfuse.sensors.common.spectra import log_power
from skyfuse.sensors.radar.features import RadarRows


class RadarExamples(SpectrumExamples):
    kind, record, simulated_share = "radar", RadarRows, 0.6

    def varied(
        self, numbers: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> RadarRows:
        rows = RadarRows(**self.take(numbers))
        return augment_radar(rows, rng) if self.augment else rows


def augment_radar(rows: RadarRows, rng: np.random.Generator) -> RadarRows:
    count, bins = len(rows), rows.doppler.shape[1]
    speed = rng.lognormal(0, 0.15, count)
    power = stretched(np.exp(rows.doppler), speed)
    rhythm = stretched(rows.rhythm, 1 / speed) * rng.uniform(0.7, 1.1, (count, 2, 1))
    noise = rng.gamma(8, 1 / 8, power.shape) * 10 ** rng.uniform(-4, -1.3, (count, 1))
    return RadarRows(log_power(power * gains(count, bins, 0.3, rng) + noise), rhythm)


EXAMPLES = RadarExamples
