"""Engines and motors that do not fly. One shaft keeps all its lines in step, as rotors cannot."""

import numpy as np

from skyfuse.pipeline.simulate.sounds.studio import Studio, unit


def hum(s: Studio) -> np.ndarray:
    strengths = s.falling(s.rng.uniform(0.3, 2.5))
    strengths[s.rng.integers(2) :: 2] *= s.between(0.03, 1)
    return s.tone(s.rng.choice([50, 60]) * s.rng.normal(1, 0.001), strengths)


def appliance(s: Studio) -> np.ndarray:
    """Fans, pumps and horns hold their pitch, as no drone in the air can."""
    sound = s.between(0.05, 4) * s.noise(s.rng.uniform(-5, 1), 5)
    for _ in range(s.rng.integers(1, 4)):
        hertz = s.between(25, 2000) * (1 + s.between(1e-4, 2e-3) * s.wander(1))
        sound += s.between(0.2, 1) * s.harmonics(hertz, s.rng.uniform(0.5, 2.5))
    return sound + s.chance(0.4) * hum(s)


def engine(s: Studio) -> np.ndarray:
    """A mower, a saw, a blower or a moped: uneven firing, and maybe a fan on the same shaft."""
    hertz = s.between(28, 230) * np.exp(s.between(0.003, 0.2) * s.wander(s.between(0.4, 2.5)))
    hertz *= 1 + s.between(0.002, 0.015) * s.wander(40)
    strengths = s.falling(s.rng.uniform(0.3, 1.4), 0.6)
    strengths[:: s.rng.integers(1, 3)] *= s.between(0.1, 1)
    strengths[(vanes := s.rng.integers(2, 16)) - 1 :: vanes] *= s.between(1, 8)
    sound = s.tone(hertz, strengths) * (1 + 0.3 * s.wander(60))
    bangs = 1 + s.between(0.3, 5) * s.pulses(hertz, 3)
    return sound + s.between(0.1, 1.2) * s.noise(s.rng.uniform(-4, 0)) * bangs / bangs.mean()


def idling(s: Studio) -> np.ndarray:
    """It beats as slowly as a rotor. But no two cylinders are alike, and its housing rings."""
    cylinders, unsteady = s.rng.choice([1, 2, 3, 4, 4, 4, 6, 8]), s.between(0.001, 0.02)
    cycles = (
        s.between(5, 14)
        * (1 + 1.5 * (cylinders < 3))
        * np.exp(unsteady * s.wander(s.between(1, 6)))
    )
    turns = np.cumsum(cycles) * cylinders / s.rate
    strengths = s.rng.lognormal(0, s.between(0.02, 0.5), cylinders)[turns.astype(int) % cylinders]
    strengths *= s.rng.lognormal(0, s.between(0.02, 0.3), int(turns[-1]) + 1)[turns.astype(int)]
    bangs = strengths * np.exp(-s.between(1, 14) * (turns % 1))
    sound = unit(s.noise(s.rng.uniform(-4, 1)) * (1 + s.between(0.5, 12) * bangs))
    sound += s.between(0.1, 3) * unit(bangs - bangs.mean()) + s.between(0.1, 1) * s.noise(-2)
    for _ in range(s.rng.integers(3)):  # A belt, a fan or an alternator.
        sound += s.between(0.03, 0.4) * s.harmonics(cycles * s.between(10, 250), 1.5)
    return s.filtered(sound, s.resonances())


def motor(s: Studio) -> np.ndarray:
    """A drill, a vacuum cleaner or a saw, which speeds up and slows under load."""
    hertz = s.between(150, 700) * np.exp(s.between(0.002, 0.15) * s.wander(s.between(0.3, 2)))
    sound = s.tone(hertz, s.falling(s.rng.uniform(0, 1.5), 1))
    return sound + s.between(0.2, 3) * s.noise(s.rng.uniform(-2, 2), 5)


def siren(s: Studio) -> np.ndarray:
    sweep = np.sin(2 * np.pi * (s.time * s.between(0.1, 5) + s.rng.random()))
    sweep = np.sign(sweep) if s.chance(0.3) else sweep
    return s.harmonics(s.between(400, 3000) * (1 + s.between(0.01, 0.3) * sweep), 1.5)


def knocks(s: Studio) -> np.ndarray:
    beats = s.time * s.between(0.7, 9) + s.rng.uniform(0, 0.4) * s.wander(4)
    return s.noise(s.rng.uniform(-5, 1), 6) * (0.02 + np.exp(-s.between(4, 60) * (beats % 1)))
