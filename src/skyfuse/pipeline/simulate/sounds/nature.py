"""Weather, animals, people and their music."""

import numpy as np

from skyfuse.pipeline.simulate.sounds.studio import Studio


def weather(s: Studio) -> np.ndarray:
    gusts = np.exp(s.between(0.02, 1) * s.wander(s.between(0.5, 15)))
    sound = s.noise(s.rng.uniform(-8, 1), s.between(2, 6)) * gusts
    if s.chance(0.15):  # Wind that howls.
        hertz = s.between(200, 900) * np.exp(
            0.15 * s.wander(1) + s.between(0.01, 0.1) * s.wander(90)
        )
        sound += s.between(0.2, 2) * s.harmonics(hertz, 2.5) * gusts
    return sound


def outdoors(s: Studio) -> np.ndarray:
    """Birds or a distant crowd, and wind on the microphone, over a hiss."""
    sound = s.noise(s.rng.uniform(-3, 1))
    sound += s.between(0.1, 5) * s.noise(-10) * s.bursts(s.between(1, 6))
    pitch, loudness = s.between(200, 5000), s.between(0.1, 2)
    for _ in range(s.rng.integers(1, 5)):
        glide = s.between(0.02, 0.25) * s.wander(s.between(3, 40))
        hertz = (pitch * s.between(0.6, 1.6) * np.exp(glide)).clip(max=0.47 * s.rate)
        sound += loudness * s.harmonics(hertz, 1.5) * s.bursts(s.between(3, 20)) ** 2
    return sound


def voices(s: Studio) -> np.ndarray:
    """From speech to a long howl or bleat."""
    sound = np.zeros_like(s.time)
    for _ in range(s.rng.choice([1, 1, 2, 4])):
        pace = s.between(0.7, 8)
        hertz = s.between(90, 900) * np.exp(s.between(0.02, 0.25) * s.wander(pace))
        hertz *= 1 + s.between(0.002, 0.03) * np.sin(2 * np.pi * s.between(4, 12) * s.time)
        sound += s.harmonics(hertz, s.rng.uniform(0.6, 1.6)) * s.bursts(pace)
    return s.filtered(sound, s.colour(8))


def music(s: Studio) -> np.ndarray:
    """Notes of one scale: struck, bowed, sung, or held by an organ's ranks."""
    sound, key, tempo = np.zeros_like(s.time), s.between(65, 700), s.between(0.2, 6)
    decay, vibrato = s.between(0.02, 6), s.between(0.002, 0.02) * s.chance(0.4)
    beats = s.time * tempo + s.rng.random()
    for _ in range(s.rng.integers(1, 6)):
        steps = s.rng.choice([0, 2, 4, 5, 7, 9, 11, 12, 16, 19, 24], int(beats[-1]) + 1)
        hertz = (key * s.rng.normal(1, 0.002) * 2 ** (steps / 12))[beats.astype(int)]
        hertz = hertz * (1 + vibrato * np.sin(2 * np.pi * s.between(4.5, 7) * s.time))
        sound += s.harmonics(hertz, s.rng.uniform(0.7, 2.5))
    return sound * np.exp(-decay * (beats % 1))


def choir(s: Studio) -> np.ndarray:
    """Many voices or pipes on a few long notes. They beat, but keep to their pitch."""
    sound, key, unsteady = np.zeros_like(s.time), s.between(80, 450), s.between(0.0005, 0.012)
    for step in s.rng.choice([0, 0, 3, 4, 7, 12, 19], s.rng.integers(1, 4)):
        note = key * 2 ** ((step + 2 * s.rng.integers(-1, 2) * (s.time > s.between(0.3, 6))) / 12)
        for _ in range(s.rng.integers(2, 4)):
            hertz = note * (s.rng.normal(1, unsteady) + unsteady * s.wander(s.between(3, 12)))
            sound += s.harmonics(hertz, s.rng.uniform(0.8, 2))
    hall = s.rng.standard_normal(len(s.time)) * np.exp(-s.time / s.between(0.05, 0.8))
    return s.filtered(sound, s.colour(7) * np.fft.rfft(hall) / (1 + (s.hertz / 3500) ** 2))


def bells(s: Studio) -> np.ndarray:
    """Partials that are no harmonics, in close pairs, dying away after each stroke."""
    sound, pitch = np.zeros_like(s.time), s.between(120, 900)
    for ratio in (0.5, 1, 1.2, 1.5, 2, *s.rng.uniform(2.4, 8, 5)):
        turns = 2 * np.pi * min(pitch * ratio, 0.45 * s.rate) * s.time.astype(np.float32)
        sound += s.between(0.1, 1) * (np.sin(turns) + np.sin(turns * s.rng.normal(1, 0.004)))
    return sound * np.exp(-s.between(0.3, 3) * ((s.time * s.between(0.3, 2) + s.rng.random()) % 1))


def insects(s: Studio) -> np.ndarray:
    """One pair of wings that darts about, or a hive of them."""
    pitch, sound = s.between(120, 600), np.zeros_like(s.time)
    count = s.rng.choice([1, 1, 3, 9])
    pitch = s.between(190, 280) if count > 1 else pitch
    for _ in range(count):
        hertz = pitch * np.exp(
            s.rng.normal(0, 0.1) + s.between(0.015, 0.08) * s.wander(s.between(2, 10))
        )
        nearness = np.exp(s.between(0.5, 1.2) * s.wander(s.between(1, 5)))
        sound += s.harmonics(hertz, s.rng.uniform(1, 2)) * nearness
    return sound


def trills(s: Studio) -> np.ndarray:
    """Crickets, frogs, or a cat's purr, which pulses like a rotor but stops for breath."""
    breath = np.sin(2 * np.pi * (s.time * s.between(0.35, 3) + s.rng.random()))
    pulses = s.pulses(s.between(15, 60) * (1 + 0.08 * breath + 0.05 * s.wander(5)), s.between(1, 8))
    if s.chance(0.5):
        return s.noise(s.rng.uniform(-8, -2), 5) * pulses * np.abs(breath) * (1.3 + np.sign(breath))
    carrier = s.harmonics(s.between(1200, 7000) * (1 + 0.02 * s.wander(200)), 2)
    return carrier * pulses * (breath > s.rng.uniform(-1.5, 0.5))
