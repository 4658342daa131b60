"""Simulated sounds: rotors of many kinds, and everyday things that could be taken for them.

Thirty recorded drone sounds cover few airframes. These widen training, and make the demo corpus.
"""

from collections.abc import Callable

import numpy as np

from skyfuse.vocabulary import BACKGROUND, DRONE

_TABLE = 4096


class _Studio:
    """The ingredients of one simulated sound, all of the same length and of unit power."""

    def __init__(self, seconds: float, rate: int, rng: np.random.Generator) -> None:
        self.rate, self.rng = rate, rng
        self.time = np.arange(round(seconds * rate)) / rate
        self.seconds = seconds

    def between(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def wander(self, per_second: float) -> np.ndarray:
        knots = self.rng.standard_normal(int(self.seconds * per_second) + 3)
        position = self.time * per_second + self.rng.random()
        index = position.astype(int)
        ease = position - index
        return knots[index] + np.diff(knots)[index] * ease * ease * (3 - 2 * ease)

    def harmonics(self, hertz: np.ndarray, slope: float, odd: float = 1) -> np.ndarray:
        """A tone that follows `hertz`, whose n-th harmonic is about n ** -slope strong."""
        order = np.arange(1, np.clip(int(0.48 * self.rate / hertz.max()), 1, 400) + 1)
        strength = order**-slope * self.rng.lognormal(0, 0.5, len(order))
        strength[::2] *= odd
        spectrum = np.append(0, strength * np.exp(2j * np.pi * self.rng.random(len(order))))
        period = np.fft.irfft(spectrum, _TABLE)
        return _unit(period[(np.cumsum(hertz) * (_TABLE / self.rate)).astype(int) % _TABLE])

    def coloured(
        self, signal: np.ndarray, roughness_db: float, tilt_db: float = 0, low_cut_hz: float = 0
    ) -> np.ndarray:
        spectrum = np.fft.rfft(signal)
        hertz = np.fft.rfftfreq(len(signal), 1 / self.rate) + 1e-3
        spectrum /= 1 + (low_cut_hz / hertz) ** 2
        octaves = np.log2(hertz / 40 + 1)
        knots = self.rng.normal(0, roughness_db, 12)
        gain_db = np.interp(octaves, np.linspace(0, 8, 12), knots) + tilt_db * octaves
        return _unit(np.fft.irfft(spectrum * 10 ** (gain_db / 20), len(signal)))

    def noise(self, tilt_db: float) -> np.ndarray:
        return self.coloured(self.rng.standard_normal(len(self.time)), 3, tilt_db)

    def bursts(self, per_second: float) -> np.ndarray:
        return np.clip(3 * self.wander(per_second) + self.rng.uniform(-1, 2), 0, 1)


def _unit(signal: np.ndarray) -> np.ndarray:
    return signal / (signal.std() + 1e-9)


def _drone(s: _Studio) -> np.ndarray:
    """Several propellers, each trimming its own speed around a common one."""
    throttle = s.between(0.003, 0.15) * s.wander(s.between(0.4, 3))
    shaft = s.between(45, 240) * np.exp(throttle)
    spread, trim = s.between(0.005, 0.09), s.between(0.003, 0.035)
    slope, odd = s.rng.uniform(-0.1, 1.6), s.between(0.02, 0.5)
    whine, poles = s.between(0.02, 0.8), s.rng.choice([12, 14, 18, 24, 28, 42])
    sound = s.between(0.15, 3) * s.noise(s.rng.uniform(-3, 2)) * np.exp(4 * throttle)
    for _ in range(s.rng.choice([2, 4, 4, 4, 6])):
        hertz = shaft * (1 + spread * s.rng.normal() + trim * s.wander(s.between(2, 12)))
        rotor = s.harmonics(hertz, slope, odd)
        if poles * hertz.max() < s.rate / 2:
            rotor += whine * np.sin(2 * np.pi * poles * np.cumsum(hertz) / s.rate)
        sound += 0.5 * s.between(0.5, 1.5) * rotor * (1 + 0.2 * s.wander(5))
    return sound * np.exp(s.between(0.05, 0.8) * s.wander(s.between(0.5, 2)))


def _helicopter(s: _Studio) -> np.ndarray:
    """A governed main rotor that chops the noise, and a tail rotor geared to it."""
    blades = s.between(10, 36) * (1 + s.between(0.0005, 0.01) * s.wander(0.5))
    turn = np.cos(2 * np.pi * np.cumsum(blades) / s.rate)
    slap = np.exp(s.between(1, 12) * (turn - 1))
    sound = _unit(s.noise(s.rng.uniform(-6, -1)) * (1 + s.between(0.5, 5) * slap))
    sound += s.between(0.1, 2) * s.harmonics(blades, s.rng.uniform(0.7, 1.6))
    return sound + s.between(0.05, 0.8) * s.harmonics(blades * s.rng.uniform(3, 6), 1.1)


def _voice(s: _Studio) -> np.ndarray:
    hertz = s.between(90, 900) * np.exp(s.between(0.03, 0.25) * s.wander(s.between(1, 8)))
    return s.coloured(s.harmonics(hertz, 0.8), 9) * s.bursts(s.between(1, 8))


def _music(s: _Studio) -> np.ndarray:
    sound = np.zeros_like(s.time)
    for _ in range(s.rng.integers(1, 4)):
        beats = s.time * s.between(0.3, 6) + s.rng.random()
        notes = s.between(100, 900) * 2 ** (s.rng.integers(-6, 7, int(beats[-1]) + 1) / 12)
        fade = np.exp(-s.between(0.1, 6) * (beats % 1))
        sound += s.harmonics(notes[beats.astype(int)], s.rng.uniform(0.7, 2.5)) * fade
    return sound


def _siren(s: _Studio) -> np.ndarray:
    sweep = np.sin(2 * np.pi * (s.time * s.between(0.1, 5) + s.rng.random()))
    return s.harmonics(s.between(450, 3000) * (1 + s.between(0.01, 0.3) * sweep), 1.5)


def _appliance(s: _Studio) -> np.ndarray:
    """Mains hum, a fan or a horn: tones that hold their pitch as no drone in the air can."""
    sound = s.between(0.05, 3) * s.noise(s.rng.uniform(-5, 1))
    for _ in range(s.rng.integers(1, 3)):
        hertz = s.rng.choice([50, 60, 100, 120, s.between(120, 900), s.between(120, 900)])
        sound += s.harmonics(hertz * (1 + 2e-4 * s.wander(1)), s.rng.uniform(0.5, 2))
    return sound


def _engine(s: _Studio) -> np.ndarray:
    """One crankshaft, firing unevenly and changing speed."""
    hertz = s.between(35, 240) * np.exp(s.between(0.02, 0.2) * s.wander(s.between(0.4, 2)))
    firing = s.harmonics(hertz * (1 + 0.01 * s.wander(40)), s.rng.uniform(0.3, 1.3))
    return firing * (1 + 0.3 * s.wander(60)) + s.between(0.1, 1) * s.noise(-2)


def _insect(s: _Studio) -> np.ndarray:
    """One pair of wings, which buzzes like a single propeller as it darts about."""
    hertz = s.between(120, 650) * np.exp(s.between(0.015, 0.1) * s.wander(s.between(2, 10)))
    nearness = np.exp(s.between(0.3, 1.2) * s.wander(s.between(1, 5)))
    return s.harmonics(hertz, s.rng.uniform(0.7, 1.8)) * nearness


def _weather(s: _Studio) -> np.ndarray:
    gusts = np.exp(s.between(0.02, 1) * s.wander(s.between(0.5, 15)))
    return s.noise(s.rng.uniform(-8, 1)) * gusts


def _outdoors(s: _Studio) -> np.ndarray:
    """Birds or a distant crowd, and wind on the microphone, over a hiss."""
    sound = s.noise(s.rng.uniform(-3, 1))
    sound += s.between(0.1, 5) * s.noise(-10) * s.bursts(s.between(1, 6))
    pitch, loudness = s.between(200, 3500), s.between(0.1, 2)
    for _ in range(s.rng.integers(1, 6)):
        glide = s.between(0.02, 0.25) * s.wander(s.between(3, 40))
        hertz = (pitch * s.between(0.6, 1.6) * np.exp(glide)).clip(max=0.47 * s.rate)
        sound += loudness * s.harmonics(hertz, 1.5) * s.bursts(s.between(3, 20)) ** 2
    return sound


def _knocks(s: _Studio) -> np.ndarray:
    beats = s.time * s.between(0.7, 7) + s.rng.uniform(0, 0.4) * s.wander(4)
    return s.noise(s.rng.uniform(-5, 1)) * (0.02 + np.exp(-s.between(4, 60) * (beats % 1)))


_SOURCES: dict[str, list[Callable[[_Studio], np.ndarray]]] = {
    DRONE: [_drone],
    "helicopter": [_helicopter],
    BACKGROUND: [
        _voice,
        _music,
        _siren,
        _appliance,
        _engine,
        _insect,
        _weather,
        _knocks,
        _engine,
        _outdoors,
        _outdoors,
        _outdoors,
    ],
}
LABELS = tuple(_SOURCES)


def simulate_sound(label: str, seconds: float, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A mono sound within [-1, 1], heard over the ground and a little ambient noise."""
    studio = _Studio(seconds, rate, rng)
    sources = _SOURCES[label]
    sound = _unit(sources[rng.integers(len(sources))](studio))
    delay_s = studio.between(0.001, 0.008) * (1 + 0.15 * studio.wander(0.5))
    sound += rng.uniform(0, 0.7) * np.interp(studio.time - delay_s, studio.time, sound)
    ambience = (_weather, _outdoors)[rng.integers(2)](studio)
    sound = studio.coloured(sound, 3, low_cut_hz=studio.between(10, 700))
    sound += studio.between(0.01, 0.5) * _unit(ambience)
    return 0.5 * sound / np.abs(sound).max()
