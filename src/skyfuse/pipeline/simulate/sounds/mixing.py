"""A whole simulated sound: one source among others, in a place, through a microphone."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from skyfuse.pipeline.simulate.sounds import machines, nature, rotors, vehicles
from skyfuse.pipeline.simulate.sounds.studio import Studio, unit
from skyfuse.vocabulary import BACKGROUND, DRONE

_SOURCES: dict[str, dict[Callable[[Studio], np.ndarray], float]] = {
    DRONE: {rotors.drone: 1},
    "helicopter": {rotors.helicopter: 1},
    BACKGROUND: {
        machines.hum: 1,
        machines.appliance: 1.5,
        machines.engine: 2.5,
        machines.idling: 3,
        machines.motor: 0.7,
        vehicles.traffic: 2,
        vehicles.car: 1.5,
        vehicles.tram: 1.5,
        vehicles.moped: 1.5,
        vehicles.airplane: 1,
        machines.siren: 0.5,
        machines.knocks: 0.5,
        nature.weather: 1.5,
        nature.outdoors: 1.5,
        nature.voices: 1.5,
        nature.music: 1.5,
        nature.choir: 1.2,
        nature.bells: 0.5,
        nature.insects: 1.6,
        nature.trills: 1,
    },
}
LABELS = tuple(_SOURCES)


def simulate_sound(label: str, seconds: float, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A mono sound within [-1, 1]."""
    s = Studio(seconds, rate, rng)
    sources, shares = zip(*_SOURCES[label].items(), strict=True)
    sound = unit(sources[rng.choice(len(sources), p=np.divide(shares, sum(shares)))](s))
    if label == BACKGROUND:
        sound = s.with_echo(
            sound, s.passing(s.between(0.1, 10), s.between(1, 30), s.between(1, 10))[2]
        )
    place = s.colour(3) / (1 + (s.between(10, 500) / s.hertz) ** 2)
    if label == BACKGROUND and s.chance(0.3):
        place = place * s.resonances()
    if s.chance(0.3):
        tail = rng.standard_normal(len(s.time)) * np.exp(-s.time / s.between(0.02, 0.4))
        place = place * (1 + s.between(0.3, 2) * fft.rfft(tail / np.linalg.norm(tail)))
    sound = s.filtered(sound, place)
    sound += s.between(0.02, 1) * unit((nature.weather, nature.outdoors)[rng.integers(2)](s))
    if s.chance(0.2):
        sound += s.between(0.3, 2) * machines.hum(s)
    if s.chance(0.15):  # Gusts on the microphone.
        sound += s.between(0.5, 5) * s.noise(-12) * np.exp(0.7 * s.wander(s.between(3, 15)))
    if s.chance(0.22):
        sound = unit(sound).clip(-(limit := s.between(0.1, 1.5)), limit)
    return 0.5 * sound / np.abs(sound).max()
