"""Tells tables and arrays of other numbers from radar: logs, frame times and sound."""

import re
from collections.abc import Sequence

import numpy as np

from skyfuse.vocabulary import RecordingError

_OTHER_QUANTITY = re.compile(
    r"\b(v?batt?|battery|temp|temperature|celsius|humidity|pressure|altitude|volts?|voltage|current"
    r"|percent|soc|rpm|speed|lux|cpu|rssi|latitude|longitude|timestamps?|timecode|pts"
    r"|audio|sound|mic|microphone|wav|waveform|left|right)\b"
)
_RADAR = re.compile(r"\b(phase|radar|echo|doppler|iq|i|q)\b")
_LOWEST_SOUND_HZ = 8000
_FEWEST_SAMPLES = _LOWEST_SOUND_HZ // 2
_FULL_SCALE, _TURN = 1.5, 360
_LOOKED_AT, _FEW_STEPS = 2**20, 6


class NotRadar(RecordingError):
    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why

    def __str__(self) -> str:
        return f"not radar: {self.why}. If it is, give --sensor radar"


def check_is_radar(columns: Sequence[np.ndarray], names: Sequence[str], rate: float | None) -> None:
    """Of a real series, or of two. `names` are their titles, and `rate` is theirs if known."""
    words = [re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in names]
    if not any(map(_RADAR.search, words)):
        for name, own in zip(names, words, strict=True):
            if _OTHER_QUANTITY.search(own):
                raise NotRadar(f"its numbers are called {name[:40]!r}")
    elif len(columns) == 2:
        return
    if not len(columns[0]) or (rate and rate < _LOWEST_SOUND_HZ):
        return
    values = np.array([column[:_LOOKED_AT] for column in columns], float)
    if not np.isfinite(values).all():
        return
    if _is_stereo(values) if len(values) == 2 else _is_mono(values[0]):
        raise NotRadar("its numbers look like a sound's samples or a counter, and not like degrees")


def is_counted(series: np.ndarray) -> bool:
    """Whether its steps take only a few values, as a clock's or a rounded log's do.

    Their rounding repeats like a rotor. A receiver's noise gives a return's steps every value.
    """
    steps = np.diff(series)
    low, high = np.quantile(steps, [0.002, 0.998])
    usual = np.histogram(steps, 64, (low, high + 1e-7 * max(abs(high), 1)))[0]
    return bool(np.count_nonzero(usual) <= _FEW_STEPS)


def _is_mono(values: np.ndarray) -> bool:
    peak, long = np.abs(values).max(), len(values) >= _FEWEST_SAMPLES
    if peak <= _FULL_SCALE:
        return bool(values.std() and (long or _is_centred(values)))
    if (values == values.round()).all():
        return bool(peak > _TURN or (long and _is_centred(values)) or _is_8_bit(values))
    return bool(peak > _TURN and long and _is_centred(values))


def _is_stereo(values: np.ndarray) -> bool:
    """The two parts of a return stand off from zero by what is static, and differ in phase."""
    left, right = values - values.mean(axis=1, keepdims=True)
    alike = abs(left @ right) >= 0.95 * np.linalg.norm(left) * np.linalg.norm(right)
    centred = all(_is_centred(each) or _is_8_bit(each) for each in values)
    return len(left) >= _FEWEST_SAMPLES and bool(alike or centred)


def _is_8_bit(values: np.ndarray) -> bool:
    whole = len(values) >= _FEWEST_SAMPLES and (values == values.round()).all()
    return bool(whole and abs(values.mean() - 127.5) < 2)


def _is_centred(values: np.ndarray) -> bool:
    """And crosses zero often, as the phase of a passing target does not."""
    crossings = np.diff(values > values.mean()).mean()
    return bool(abs(values.mean()) < 0.5 * values.std() and crossings > 0.003)
