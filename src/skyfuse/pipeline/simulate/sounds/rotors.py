"""Drones and helicopters, from the size and speed of their blades and the path that they fly."""

import numpy as np

from skyfuse.pipeline.simulate.sounds.studio import Studio, unit


def drone(s: Studio) -> np.ndarray:
    """Blade tips move at about the same speed on all, so small propellers turn fast.

    Each rotor trims its own speed around the common throttle, and the lighter the quicker.
    In a hard manoeuvre the blades cut their own wake, and the rush of air drowns their lines.
    """
    diameter_m = s.between(0.045, 0.75)
    small = diameter_m < 0.15
    blades = s.rng.choice([2, 2, 3, 3, 4]) if small else 2
    rotors = s.rng.choice([4, 6, 8]) if diameter_m > 0.35 else 4
    agility = (0.2 / diameter_m) ** 0.5
    shaft = min(s.rng.uniform(55, 125) / (np.pi * diameter_m), 1700 / blades)
    hard = s.chance(0.3)
    throttle = (s.between(0.02, 0.12) if hard else s.between(0.002, 0.1)) * s.wander(
        agility * s.between(0.5, 4)
    )
    pace = s.between(0.1, 18)
    if small and hard:  # A racer.
        pace, throttle = (
            s.between(8, 40),
            throttle + s.between(0.03, 0.25) * s.wander(s.between(1, 3)),
        )
    doppler, distance, echo_s = s.passing(pace, s.between(1, 100), s.between(1, 30))
    speed = shaft * np.exp(throttle) * doppler

    # Unequal blades add the shaft's own harmonics between those of the blade passes.
    strengths = s.falling(s.rng.uniform(0.2, 1.9), 0.4)
    strengths[np.arange(1, len(strengths) + 1) % blades > 0] *= s.between(0.02, 0.45)
    strengths /= np.linalg.norm(strengths)
    # A motor whines at multiples of its magnets, mostly between 2.5 and 7 kHz.
    whine = s.between(0.15, 2) if hard or s.chance(0.2) else s.between(0.02, 0.5)
    order = max(round(s.between(2500, 6500) / shaft), 2)
    for multiple in (order, round(order * s.rng.choice([0.5, 0.5, 1.33, 1.5, 2, 2, 2]))):
        strengths[min(multiple, len(strengths)) - 1] += (
            whine * s.rng.uniform(0.2, 1) * s.chance(0.85)
        )

    spread, trim = s.between(0.004, 0.07), s.between(0.003, 0.04)
    trim = s.between(0.015, 0.06) if hard else trim
    yaw, quick = spread * s.rng.normal(), agility * s.between(2, 9)
    sound = np.zeros_like(s.time)
    for rotor in range(rotors):
        own = (
            1
            + yaw * (-1) ** rotor
            + spread * s.rng.normal()
            + trim * s.wander(quick * s.between(0.7, 1.4))
        )
        sound += s.between(0.5, 1.5) * s.tone(speed * own, strengths) * (1 + 0.2 * s.wander(6))
    rush = s.noise(s.rng.uniform(-3, 2)) * (1 + s.rng.random() * s.pulses(speed * blades, 1))
    if hard:
        rush *= s.between(1.5, 3) * np.exp(s.between(0.2, 1) * s.wander(s.between(1.5, 8)))
    sound = (unit(sound) + s.between(0.1, 1.2) * rush) * np.exp(3 * throttle) / distance
    return s.through_air(s.with_echo(sound, echo_s), distance.mean())


def helicopter(s: Studio) -> np.ndarray:
    """A governed main rotor that chops the noise, a tail rotor geared to it, and a turbine."""
    doppler, distance, echo_s = s.passing(s.between(1, 55), s.between(30, 600), s.between(20, 200))
    blades = s.between(10, 36) * (1 + s.between(0.0005, 0.004) * s.wander(0.5)) * doppler
    slap = s.pulses(blades, s.between(1, 12))
    sound = unit(s.noise(s.rng.uniform(-6, -1)) * (1 + s.between(0.7, 6) * slap))
    sound += s.between(0.15, 2) * s.harmonics(blades, s.rng.uniform(0.7, 1.6))
    sound += s.between(0.05, 0.8) * s.harmonics(blades * s.rng.uniform(3, 6), 1.1)
    if s.chance(0.4):
        sound += s.between(0.01, 0.15) * s.harmonics(doppler * s.between(700, 6000), 2)
    return s.through_air(s.with_echo(sound / distance, echo_s), distance.mean() / 3)
