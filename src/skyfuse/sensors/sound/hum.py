"""Takes mains hum out of a window of sound.

Its lines lie where a drone's lowest do. But over a whole window they are far narrower.
"""

from functools import lru_cache

import numpy as np

MAINS_HZ = (50, 60)
HARMONICS = 24
STANDS_OUT = 5.0
"""In amplitude, over the usual level beside a line. Noise hardly ever does."""
FEWEST_LINES = 2
_REACH_HZ, _DRIFT = 1.5, 0.002
_BESIDE_HZ = 12


def without_hum(channels: np.ndarray, rate: int) -> np.ndarray:
    """Of [channels, samples]. A sound without hum comes back as it is."""
    from scipy.fft import irfft, rfft

    spectrum, humming = rfft(channels), False
    for mains_hz in MAINS_HZ:
        bins, on_line = _around_lines(mains_hz, channels.shape[1] / rate)
        level = np.sqrt((np.abs(spectrum[:, bins]) ** 2).mean(axis=0))
        usual = np.sort(level, axis=1)[:, level.shape[1] // 2, None]
        lines = (level * on_line).max(axis=1, keepdims=True) > STANDS_OUT * usual
        if lines.sum() >= FEWEST_LINES:
            spectrum[:, bins] *= np.where(
                lines & on_line, np.minimum(usual / (level + 1e-20), 1), 1
            )
            humming = True
    return irfft(spectrum, channels.shape[1]) if humming else channels


@lru_cache(4)
def _around_lines(mains_hz: int, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The bins [harmonics, width] around each line, and which of them it may drift into."""
    lines_hz = mains_hz * np.arange(1, HARMONICS + 1)[:, None]
    steps = np.arange(-round(_BESIDE_HZ * seconds), round(_BESIDE_HZ * seconds) + 1)
    on_line = np.abs(steps) <= (_REACH_HZ + _DRIFT * lines_hz) * seconds
    return np.rint(lines_hz * seconds).astype(int) + steps, on_line
