"""Random changes to the spectra of sound that leave the class as it is."""

import numpy as np
from scipy.special import expit

from skyfuse.pipeline.encoders.common.spectra import gains, stretched
from skyfuse.sensors.common.spectra import log_power
from skyfuse.sensors.sound.features import BAND_EDGES_HZ, CENTRES_HZ, SoundRows, place_of
from skyfuse.vocabulary import BACKGROUND, DRONE

PITCH_OCTAVES = {DRONE: 1.0, BACKGROUND: 0.6}
"""How far a recording's pitch may move, either way. A helicopter's is what makes it one."""
LOUDEST_DB = 5
SLIDING, PASSING = 0.25, 0.25
"""The shares whose pitch slides as if they went by, and that come or go within the window."""


def augment_sounds(
    rows: SoundRows, labels: np.ndarray, everyday: SoundRows, rng: np.random.Generator
) -> SoundRows:
    """Another pitch, microphone and codec, with an everyday sound laid over most of them."""
    count, (frames, bins) = len(rows), rows.spectrogram.shape[1:]
    octaves = rng.uniform(-1, 1, count) * [PITCH_OCTAVES.get(label, 0.25) for label in labels]
    pitch = 2 ** (octaves * (rng.random(count) < 0.6))
    slide = rng.normal(0, 0.08, count) * (rng.random(count) < SLIDING)
    spectrogram, envelopes = _at_pitch(rows.spectrogram, pitch, slide), np.exp(rows.envelopes)
    envelopes = stretched(envelopes, 1 / pitch)
    for row in np.flatnonzero(passing := rng.random(count) < PASSING):
        moment, steepness = rng.uniform(-0.4, 0.1), rng.choice([-1, 1]) * 10 ** rng.uniform(0.7, 2)
        for power in (spectrogram[row].T, envelopes[row]):
            times = np.linspace(-0.5, 0.5, power.shape[1]) * np.sign(steepness)
            power *= expit(abs(steepness) * (times - moment))
    laid_over = passing | (rng.random(count) < 0.6)
    gain = 10 ** (rng.uniform(-18, LOUDEST_DB, count) / 10) * laid_over
    level = gain.astype(np.float32)[:, None, None]
    over = level * np.exp(everyday.spectrogram)
    # Two sounds interfere. Adding only their power would make the sum unnaturally smooth.
    phase = np.cos(np.pi * rng.random((frames, bins), np.float32))
    spectrogram += over + 1.6 * np.sqrt(spectrogram * over) * phase
    envelopes += level * np.exp(everyday.envelopes)

    # Every class is cut off as codecs and cheap cameras do it, so that the edge is no cue.
    top_hz = rng.choice([3800, 0, 0, 9000, 9000, 9000], count) + 0.0
    top_hz[top_hz == 0] = rng.uniform(3300, 7800, (top_hz == 0).sum())
    edge = ((CENTRES_HZ - top_hz[:, None]) / rng.uniform(15, 80, (count, 1))).clip(-20, 20)
    colour = gains(count, bins, 0.9, rng) / (1 + np.exp(edge, dtype=np.float32))
    spectrogram *= colour[:, None]
    envelopes *= colour[:, place_of(np.multiply(BAND_EDGES_HZ[:-1], 1.3)).astype(int), None]
    # Some data sets pad with digital silence. Every class gets it, so that it is no cue.
    ends = np.where(rng.random(count) < 0.1, rng.uniform(0.5, 1, count), 1)[:, None]
    spectrogram *= (np.arange(frames) < ends * frames)[:, :, None]
    envelopes *= (np.arange(envelopes.shape[2]) < ends * envelopes.shape[2])[:, None]
    # A recording shorter than a window arrives mirrored.
    for row in np.flatnonzero(rng.random(count) < 0.1):
        spectrogram[row, frames // 2 :] = spectrogram[row, frames // 2 - 1 :: -1]
        half = envelopes.shape[2] // 2
        envelopes[row, :, half:] = envelopes[row, :, half - 1 :: -1]
    return SoundRows(log_power(spectrogram), log_power(envelopes))


def _at_pitch(levels: np.ndarray, pitch: np.ndarray, slide: np.ndarray) -> np.ndarray:
    """The power of spectrograms, with each one's pitch moved, and sliding by some octaves."""
    _, frames, bins = levels.shape
    found = np.empty_like(levels)
    for row, own, factor, octaves in zip(levels, found, pitch, slide, strict=True):
        times = np.linspace(-0.5, 0.5, frames if octaves else 1)[:, None]
        places = place_of(CENTRES_HZ / (factor * 2 ** (octaves * times))).astype(int)
        places = np.minimum(places, 2 * bins - 1 - places)
        own[:] = np.take_along_axis(row, places, 1) if octaves else row.take(places[0], axis=1)
    return np.exp(found)
