"""Simulated radar phase: rotors, wings, and the static return of which we have no recording."""

import numpy as np

from skyfuse.sensors.radar.features import RADAR_RATE
from skyfuse.vocabulary import BACKGROUND, DRONE

LABELS = (BACKGROUND, "bird", DRONE)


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
        moving = periodic(rng.uniform(4, 15), rng.uniform(1, 2), 20) + noise * rng.uniform(
            0.01, 0.1
        )
    else:
        drift = np.cumsum(rng.standard_normal(steps)) * rng.choice([0, rng.uniform(0, 0.15)])
        moving = 0.05 * (noise + drift)
    return rng.uniform(-np.pi, np.pi) + moving * np.exp(rng.uniform(np.log(0.02), np.log(0.3)))
