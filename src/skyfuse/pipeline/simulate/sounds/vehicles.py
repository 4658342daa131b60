"""Vehicles and airplanes that go by. They swell and slide in pitch as a passing drone does."""

import numpy as np

from skyfuse.pipeline.simulate.sounds.studio import Studio, unit


def traffic(s: Studio) -> np.ndarray:
    """Tyres roar around 1 kHz, over the low orders of a few engines."""
    sound = np.zeros_like(s.time)
    for _ in range(s.rng.integers(1, 4)):
        doppler, distance, echo_s = s.passing(s.between(6, 35), s.between(4, 60), s.between(0.3, 2))
        roar = s.noise(s.rng.uniform(-4, 0)) * (1 + 0.1 * s.wander(10))
        hertz = s.between(22, 130) * doppler * np.exp(s.between(0.002, 0.08) * s.wander(0.5))
        own = roar + s.between(0.03, 1.2) * s.tone(hertz, s.falling(s.rng.uniform(0.8, 2.2), 0.8))
        if s.chance(0.3):
            own += s.between(0.03, 0.3) * s.harmonics(doppler * s.between(300, 1500), 2)
        sound += s.with_echo(own, echo_s) / distance
    return s.filtered(sound, 1 / (1 + (s.hertz / s.between(900, 5000)) ** 2))


def car(s: Studio) -> np.ndarray:
    """Close by: its tread sings, studs or grit crackle, and a turbine or a gear whines."""
    doppler, distance, echo_s = s.passing(s.between(4, 25), s.between(2, 15), s.between(0.3, 1.5))
    speed = doppler * _gathering(s, 0.15)
    sound = s.noise(s.rng.uniform(-3, 1), 4) * (1 + 0.4 * s.rng.random() * _beat(s, 5 * speed))
    sound += s.between(0.03, 1) * s.tone(s.between(20, 90) * speed, s.falling(s.between(0.8, 2), 1))
    if s.chance(0.4):
        sound += s.between(0.2, 1.5) * unit(s.noise(1) * s.wander(s.between(60, 900)) ** 2)
    for _ in range(s.rng.integers(4)):
        rough = 1 + s.between(0.002, 0.05) * s.wander(s.between(30, 300))
        sound += s.between(0.03, 0.5) * s.harmonics(s.between(250, 3500) * speed * rough, 2)
    return s.with_echo(sound / distance, echo_s)


def tram(s: Studio) -> np.ndarray:
    """Each bogie's gears whine with the speed, beside the sidebands of the inverter's tone."""
    speed, pace = _gathering(s, 0.25), s.between(3, 18)
    shaft, teeth = s.between(12, 60), s.rng.integers(12, 60, 2)
    sound = np.zeros_like(s.time)
    for _ in range(s.rng.integers(1, 4)):
        doppler, distance, _ = s.passing(pace, s.between(3, 25), 1)
        turning = shaft * speed * doppler * s.rng.normal(1, 0.004)
        own = s.noise(s.rng.uniform(-5, 0), 5) * (1 + s.rng.random() * _beat(s, turning / 6))
        for count in teeth:
            whine = s.harmonics(turning * count, s.rng.uniform(0.8, 2.5))
            own += s.between(0.05, 1.2) * whine * (1 + 0.4 * s.wander(s.between(3, 40)))
        sound += own / distance
    sound = unit(sound)
    if s.chance(0.5):
        carrier, strength = s.between(500, 4500), s.between(0.03, 0.5)
        for side in (-4, -2, 2, 4):
            sound += strength * s.rng.random() * s.harmonics(carrier + side * shaft * speed, 2)
    if s.chance(0.3):  # Wheels squeal in a curve, and brakes at a stop.
        squeal = s.harmonics(s.between(500, 6000) * (1 + 0.003 * s.wander(20)), 1.5)
        sound += s.between(0.1, 2) * squeal * s.bursts(s.between(1, 8))
    return sound


def moped(s: Studio) -> np.ndarray:
    """Or a motorbike, a boat or a snowmobile: one exhaust, whose pipe rings at each firing."""
    doppler, distance, echo_s = s.passing(s.between(4, 30), s.between(3, 80), s.between(0.3, 2))
    hertz = s.between(35, 190) * doppler * _gathering(s, 0.3) * (1 + 0.004 * s.wander(50))
    sound = s.tone(hertz, s.falling(s.rng.uniform(0.2, 1.2), 0.4)) * (1 + 0.25 * s.wander(70))
    sound += s.between(0.1, 1.5) * s.noise(s.rng.uniform(-3, 1)) * (0.3 + s.pulses(hertz, 3))
    if s.chance(0.4):
        sound += s.between(0.05, 0.4) * s.harmonics(hertz * s.rng.uniform(4, 25), 2)
    return s.with_echo(s.filtered(sound, s.colour(6)) / distance, echo_s)


def airplane(s: Studio) -> np.ndarray:
    """A jet's roar and its fan's tones, or governed propellers. The air makes both flutter."""
    doppler, distance, echo_s = s.passing(
        s.between(30, 130), s.between(40, 900), s.between(40, 900)
    )
    roar = s.noise(s.rng.uniform(-6, 0), 2)
    jet, sound = s.chance(0.55), np.zeros_like(s.time)
    shaft = (s.between(30, 140) if jet else s.between(28, 46)) * doppler * _gathering(s, 0.02)
    blades = s.rng.integers(18, 40) if jet else s.rng.integers(2, 6)
    for _ in range(s.rng.integers(1, 3)):
        turning = shaft * s.rng.normal(1, 0.004) * (1 + 0.001 * s.wander(8))
        sound += s.harmonics((turning * blades).clip(max=7000), s.rng.uniform(0.7, 2))
        sound += s.between(0.03, 1) * s.tone(turning, s.falling(s.rng.uniform(0.2, 1.2), 0.9))
    sound = unit(sound) * np.exp(s.between(0.1, 0.6) * s.wander(s.between(2, 12)))
    sound = roar + (s.between(0.03, 0.8) if jet else s.between(0.4, 4)) * sound
    return s.through_air(s.with_echo(sound / distance, echo_s), distance.mean() / 3)


def _gathering(s: Studio, most: float) -> np.ndarray:
    """A speed that rises or falls by up to this share in a second."""
    return np.exp(s.between(most / 30, most) * s.rng.choice([-1, 1]) * (s.time - s.seconds / 2))


def _beat(s: Studio, hertz: np.ndarray) -> np.ndarray:
    return s.pulses(hertz * s.between(0.5, 2), s.between(1, 20))
