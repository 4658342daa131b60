"""Short-time spectra, for sound and radar alike."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

FLOOR = 1e-4
"""Relative to a window's mean power. What lies below is the codec's, not the source's."""


def log_power(power: np.ndarray) -> np.ndarray:
    """Each row against its own mean."""
    mean = power.mean(axis=tuple(range(1, power.ndim)), keepdims=True)
    return np.log(power / (mean + 1e-30) + FLOOR).astype(np.float32)


def power_frames(signal: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Power [frames, bins] of a signal [samples] or [samples, channels].

    Channels add as power, so ones that cancel or are dead do no harm.
    """
    # Slow to load, and video does without. It is three times as fast as NumPy's.
    from scipy.fft import rfft

    channels = np.ascontiguousarray(signal.reshape(len(signal), -1).T, np.float32)
    frames = sliding_window_view(channels, length, axis=-1)[:, ::hop]
    spectrum = rfft(frames * np.hanning(length).astype(np.float32))
    return (spectrum.real**2 + spectrum.imag**2).mean(axis=0)
