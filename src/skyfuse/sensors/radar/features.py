"""The features of one window of radar: the micro-Doppler spectrum of the return's phase."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from skyfuse.read import Block, Radar, in_turn
from skyfuse.read.lookalikes import is_counted
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.spectra import log_power, power_frames
from skyfuse.sensors.common.windows import Span
from skyfuse.vocabulary import Settings

RADAR_RATE = 1000
BINS = 128
STILL_RAD = 1e-7
BODY_S = 0.03
_STEADYING = np.hanning(65)


class RadarSettings(Settings):
    trend_degree: Annotated[int, Field(ge=0, le=12)] = 6
    """For each second, of the curve that stands for the body's own flight."""


@dataclass(frozen=True, eq=False)
class RadarRows(Rows):
    """The spectrum is power as a feature, and its logarithm as an input."""

    doppler: Annotated[np.ndarray, BINS]
    rhythm: Annotated[np.ndarray, 2, BINS]
    """Autocorrelations, in steps of 4 ms, of the speed and of its roughness. A wing beat repeats,
    and a drift with the same spectrum does not."""


class RadarFrontEnd(FrontEnd):
    kind, rate, features, inputs = "radar", RADAR_RATE, RadarRows, RadarRows

    def __init__(self, settings: RadarSettings) -> None:
        self.settings = settings

    def read(self, source: Radar) -> Iterator[Block]:
        phase = np.zeros_like(source.phase) if is_counted(source.phase) else source.phase
        if source.rate != RADAR_RATE:
            from scipy.ndimage import uniform_filter1d
            from scipy.signal import resample_poly

            # By its steps, which stay small however far the body flies.
            ratio = Fraction(RADAR_RATE / source.rate).limit_denominator(1000)
            steps = np.diff(followed(phase), prepend=phase[0])
            steps[0] = steps[1]
            width = round(source.rate * BODY_S) * 2 + 1
            body = uniform_filter1d(uniform_filter1d(steps, width), width)
            fine = resample_poly(steps - body, *ratio.as_integer_ratio())
            coarse = np.interp(np.arange(len(fine)) / float(ratio), np.arange(len(body)), body)
            phase = np.cumsum(fine + coarse) / float(ratio)
        seconds = (phase[at : at + RADAR_RATE] for at in range(0, len(phase), RADAR_RATE))
        return in_turn(seconds, RADAR_RATE)

    def describe(self, signal: np.ndarray) -> RadarRows:
        """One row for a window of unwrapped phase, or none if it never varies."""
        phase = followed(signal)
        curves = _curves(
            len(phase), 2 + round(self.settings.trend_degree * len(phase) / RADAR_RATE)
        )
        motion = phase - curves @ (phase @ curves)
        if motion.std() < STILL_RAD:
            return RadarRows.zeros()
        motion = np.pad(motion, (0, max(2 * BINS - len(motion), 0)), "symmetric")
        doppler = power_frames(motion, 2 * BINS, BINS // 2).mean(axis=0)[1:]
        return RadarRows.one(doppler=doppler, rhythm=_rhythm(motion))

    def normalize(self, span: Span, power: RadarRows) -> RadarRows:
        return RadarRows(log_power(power.doppler), power.rhythm)


def followed(phase: np.ndarray) -> np.ndarray:
    """Unwrapped around the body's own speed, which may pass half a turn a step."""
    turns = np.exp(1j * np.diff(phase))
    middle = len(_STEADYING) // 2
    body = np.unwrap(np.angle(np.convolve(turns, _STEADYING)[middle : middle + len(turns)]))
    return np.append(0, np.cumsum(body + np.angle(turns * np.exp(-1j * body))))


def _rhythm(motion: np.ndarray) -> np.ndarray:
    steps = np.diff(motion)
    fours = steps[: len(steps) // 4 * 4].reshape(-1, 4)
    series = np.array([fours.mean(axis=1), np.abs(fours).mean(axis=1)])
    spectra = np.fft.rfft(series - series.mean(axis=1, keepdims=True), len(fours) + BINS + 1)
    lags = np.fft.irfft(np.abs(spectra) ** 2, len(fours) + BINS + 1)[:, : BINS + 1]
    return (lags[:, 1:] / (lags[:, :1] + 1e-30)).astype(np.float32)


@lru_cache(8)
def _curves(steps: int, degree: int) -> np.ndarray:
    """Orthonormal polynomials [steps, degree + 1]."""
    return np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, steps), degree))[0]
