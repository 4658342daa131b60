"""The ingredients of one simulated sound, all of the same length and of unit power."""

import numpy as np
from scipy import fft

_TABLE = 4096
SOUND_M_S = 343.0


def unit(signal: np.ndarray) -> np.ndarray:
    return signal / (signal.std() + 1e-9)


class Studio:
    def __init__(self, seconds: float, rate: int, rng: np.random.Generator) -> None:
        self.seconds, self.rate, self.rng = seconds, rate, rng
        self.time = np.arange(round(seconds * rate)) / rate
        self.hertz = fft.rfftfreq(len(self.time), 1 / rate) + 1e-3
        self._octaves = np.log2(self.hertz / 40 + 1)

    def between(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def wander(self, per_second: float) -> np.ndarray:
        """Eased from one random value to the next."""
        step = max(round(self.rate / per_second), 2)
        knots = self.rng.standard_normal(len(self.time) // step + 3)
        ease = np.arange(step) / step
        curve = knots[:-1, None] + np.diff(knots)[:, None] * (ease * ease * (3 - 2 * ease))
        return curve.ravel()[self.rng.integers(step) :][: len(self.time)]

    def repeat(self, period: np.ndarray, hertz: np.ndarray | float) -> np.ndarray:
        turns = np.cumsum(np.broadcast_to(hertz, self.time.shape)) * (_TABLE / self.rate)
        return period[(turns.astype(int) + self.rng.integers(_TABLE)) & (_TABLE - 1)]

    def tone(self, hertz: np.ndarray | float, strengths: np.ndarray) -> np.ndarray:
        """With these harmonics, as far as the rate can hold them."""
        heard = strengths[: int(0.49 * self.rate / np.max(hertz))]
        spectrum = np.append(0, heard * np.exp(2j * np.pi * self.rng.random(len(heard))))
        return self.repeat(unit(fft.irfft(spectrum, _TABLE)), hertz)

    def falling(self, slope: float, roughness: float = 0.5) -> np.ndarray:
        """Harmonics of which the n-th is about n ** -slope strong."""
        return np.arange(1.0, 301) ** -slope * self.rng.lognormal(0, roughness, 300)

    def harmonics(self, hertz: np.ndarray | float, slope: float) -> np.ndarray:
        return self.tone(hertz, self.falling(slope))

    def pulses(self, hertz: np.ndarray | float, sharpness: float) -> np.ndarray:
        """From 0 to 1."""
        turn = np.cos(np.arange(_TABLE) * 2 * np.pi / _TABLE)
        return self.repeat(np.exp(sharpness * (turn - 1)), hertz)

    def colour(self, roughness_db: float, tilt_db: float = 0) -> np.ndarray:
        """A random gain for each frequency. The tilt is by the octave."""
        knots = self.rng.normal(0, roughness_db, 14) + tilt_db * np.linspace(0, 9, 14)
        return np.exp(np.interp(self._octaves, np.linspace(0, 9, 14), knots / 8.686))

    def resonances(self) -> np.ndarray:
        """The gain of a housing, a pipe or a room: many narrow peaks, which never move."""
        places = np.linspace(0, 1, knots := round(self.between(25, 300))) ** 1.5 * self.hertz[-1]
        return np.exp(
            np.interp(self.hertz, places, self.rng.normal(0, self.between(0.15, 0.7), knots))
        )

    def filtered(self, signal: np.ndarray, gain: np.ndarray) -> np.ndarray:
        return unit(
            fft.irfft(fft.rfft(signal.astype(np.float32)) * gain.astype(np.complex64), len(signal))
        )

    def noise(self, tilt_db: float, roughness_db: float = 3) -> np.ndarray:
        spectrum = self.rng.standard_normal(2 * len(self.hertz), np.float32).view(np.complex64)
        spectrum *= self.colour(roughness_db, tilt_db)
        return unit(fft.irfft(spectrum, len(self.time)))

    def bursts(self, per_second: float) -> np.ndarray:
        return np.clip(3 * self.wander(per_second) + self.rng.uniform(-1, 2), 0, 1)

    def passing(self, speed: float, nearest: float, height: float) -> tuple[np.ndarray, ...]:
        """In metres: the Doppler factor, the distance, and the delay of the ground's echo."""
        along = speed * (self.time - self.seconds / 2 + self.rng.normal(0, 2.5))
        distance = np.sqrt(along**2 + nearest**2 + height**2)
        echo_s = 2 * height * self.rng.uniform(0.3, 2) / distance / SOUND_M_S
        return 1 / (1 + speed * along / distance / SOUND_M_S), distance, echo_s

    def with_echo(self, sound: np.ndarray, delay_s: np.ndarray) -> np.ndarray:
        """Hard ground gives one, and grass hardly any."""
        if self.chance(0.55):
            return sound
        return sound + self.rng.uniform(0, 0.8) * np.interp(self.time - delay_s, self.time, sound)

    def through_air(self, sound: np.ndarray, distance_m: float) -> np.ndarray:
        """In 100 m air takes 1 dB at 2 kHz, and 10 dB at 8 kHz. Eddies make the level flutter."""
        loss_db = distance_m * self.between(0.005, 0.02) * (self.hertz / 2000) ** 1.7
        flutter = np.exp(self.between(0.03, 0.4) * self.wander(self.between(0.5, 4)))
        return self.filtered(sound, 10 ** (-loss_db / 20)) * flutter
