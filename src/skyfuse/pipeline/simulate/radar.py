"""Simulated radar phase: rotors, wings, and the static return and other numbers that we have no
recording of."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from skyfuse.sensors.radar.features import RADAR_RATE
from skyfuse.vocabulary import BACKGROUND, DRONE

LABELS = (BACKGROUND, "bird", DRONE)
RADIANS_A_METRE = 4 * np.pi / 0.005
"""There and back, at 60 GHz."""


def simulate_phase(label: str, steps: int, rng: np.random.Generator) -> np.ndarray:
    """The phase, in radians, of a strong static return plus what moves and receiver noise."""
    time = np.arange(steps) / RADAR_RATE

    def periodic(hertz: float, slope: float, harmonics: int) -> np.ndarray:
        order = np.arange(1, harmonics + 1)[:, None]
        turns = hertz * time + np.cumsum(rng.normal(0, 1e-4 * hertz**0.5, steps))
        strength = order**-slope * rng.lognormal(0, 0.6, order.shape)
        wave = (strength * np.sin(2 * np.pi * (order * turns + rng.random(order.shape)))).sum(0)
        return wave / wave.std()

    noise = rng.standard_normal(steps)
    if label == DRONE:
        hertz, slope = rng.uniform(25, 130), rng.uniform(0, 1.2)
        rotors = [
            periodic(hertz * rng.normal(1, 0.03), slope, 14) for _ in range(rng.integers(1, 5))
        ]
        moving = np.sum(rotors, axis=0) + noise * rng.uniform(0.05, 0.8)
    elif label == "bird":
        beat = rng.uniform(3, 15)
        moving = periodic(beat, rng.uniform(0.8, 2), 20) + noise * rng.uniform(0.01, 0.1)
        moving += np.cumsum(rng.standard_normal(steps)) * rng.exponential(0.03)
    elif rng.random() < 0.6:
        return np.unwrap(np.radians(_other_numbers(steps, rng)))
    elif rng.random() < 0.15:  # No return at all, so only the phase of noise.
        return np.unwrap(rng.uniform(-np.pi, np.pi, steps))
    else:
        drift = np.cumsum(rng.standard_normal(steps)) * rng.choice([0, rng.uniform(0, 0.15)])
        moving = 0.05 * (noise + drift)
    moving *= np.exp(rng.uniform(np.log(0.02), np.log(0.3)))
    return rng.uniform(-np.pi, np.pi) + moving + _flight(time, rng) * (rng.random() < 0.6)


def _flight(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The body's own speed, acceleration and sway."""
    speed, acceleration = rng.normal(0, (0.3, 0.5))
    sway = rng.exponential(0.005) * np.sin(
        2 * np.pi * (rng.uniform(0.1, 1.2) * time + rng.random())
    )
    return RADIANS_A_METRE * (speed * time + acceleration * time**2 / 2 + sway)


def _other_numbers(steps: int, rng: np.random.Generator) -> np.ndarray:
    """A log of something slow, such as a battery, a thermostat, a counter or a clock."""
    count, kind = np.arange(steps), rng.integers(7)
    cycles = count / np.exp(rng.uniform(np.log(140), np.log(3000))) + rng.random()
    if kind == 0:
        series = np.cumsum(rng.standard_normal(steps)) / steps**0.5
    elif kind == 1:
        series = gaussian_filter1d(rng.standard_normal(steps), np.exp(rng.uniform(1.5, 5)))
    elif kind == 2:
        series = (
            np.sin(2 * np.pi * cycles * np.exp(rng.uniform(0, 2))) + rng.normal(0, 0.3) * cycles
        )
    elif kind == 3:
        series = np.interp(cycles / 2 % 1, [0, rng.uniform(0.02, 0.98), 1], [0, 1, 0])
    elif kind == 4:
        series = np.cumsum(rng.standard_normal(steps) * (rng.random(steps) < rng.exponential(0.01)))
    elif kind == 5:
        series = np.exp(-count / steps * rng.uniform(0.05, 6))
    else:
        return count * np.exp(rng.uniform(-4, 5)) + rng.normal(0, rng.exponential(0.3), steps)
    series = series / (series.std() + 1e-9) + rng.normal(0, np.exp(rng.uniform(-8, -1)), steps)
    digit = np.exp(rng.uniform(-8, 0))
    return np.round(series / digit) * digit * np.exp(rng.uniform(-3, 4))
