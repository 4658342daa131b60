"""Radar as the phase of one return over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skyfuse.read import limits
from skyfuse.read.lookalikes import check_is_radar
from skyfuse.read.radar_names import stated_rate
from skyfuse.vocabulary import RateOrigin, RecordingError, Sensor

DEFAULT_RATE = 1000.0
_BLOCK_VALUES = 2**20
_NOISE_PEAK = 9
"""White noise's highest spectral line is about ln(steps) times its mean, and seldom 9 more."""


class Stored(NamedTuple):
    """What a file holds."""

    array: np.ndarray
    stated: dict[str, float]
    """Numbers whose names say that they are a rate or a time step."""
    names: Sequence[str] = ()
    """Of its columns or variables."""


@dataclass(frozen=True, eq=False)
class Radar:
    phase: np.ndarray
    """In radians, unwrapped."""
    rate: float = DEFAULT_RATE
    magnitude: np.ndarray | None = None
    rate_origin: RateOrigin = "given"
    sensor: Sensor = "radar"
    notes: Sequence[str] = ()

    @property
    def duration_s(self) -> float:
        return len(self.phase) / self.rate


def to_radar(stored: Stored, given_rate: float | None, doubted: bool) -> Radar:
    """From a phase trace in degrees, a complex return, its I and Q, or a cube with time first.

    What is `doubted` is refused if it looks like other numbers.
    """
    columns, stated = columns_of(stored)
    rate = given_rate or stated_rate(stated)
    if doubted and columns[0].dtype.kind != "c":
        check_is_radar(columns, stored.names, rate)
    array = columns[0] + 1j * columns[1] if len(columns) == 2 else columns[0]
    origin: RateOrigin = "given" if given_rate else "stated" if rate else "assumed"
    limits.check_radar(rate := rate or DEFAULT_RATE)
    limits.check_duration(len(array) / rate if array.size else 0)
    if array.ndim > 1:
        array = _target_cell(array)
    if len(bad := np.flatnonzero(~np.isfinite(array))):
        raise RecordingError(f"time step {bad[0] + 1} is not a finite number")
    if array.dtype.kind != "c":
        return Radar(np.unwrap(np.radians(array.astype(float))), rate, None, origin)
    array = array.astype(complex)
    return Radar(np.unwrap(np.angle(array)), rate, np.abs(array), origin)


def columns_of(stored: Stored) -> tuple[list[np.ndarray], dict[str, float]]:
    """A real table has a phase, or I and Q. Before them may stand times, or the rows' numbers."""
    array, stated = np.atleast_1d(stored.array.squeeze()), stored.stated
    limits.check_steps(max(array.shape))
    if array.ndim == 1 or array.dtype.kind == "c":
        return [array], stated
    columns = list(array.T if len(array) > array.shape[1] else array) if array.ndim == 2 else []
    if len(columns) in (2, 3) and (step := even_step(columns[0])) is not None:
        columns, stated = columns[1:], stated or ({} if step == 1 else {"time step": step})
    if len(columns) not in (1, 2):
        raise RecordingError(
            f"its array of shape {array.shape} is not a phase trace, I and Q, or a complex cube"
        )
    return columns, stated


def even_step(times: np.ndarray) -> float | None:
    """The step of a column that only rises. Rounding may repeat a time, or skip one."""
    steps = np.diff(times.astype(float))
    if not (len(steps) and steps.min() >= 0 and steps.max() > 0):
        return None
    longest = np.sort(steps)[-1 - len(steps) // 100]
    if steps.max() > 3 * max(longest, steps.mean()):
        raise RecordingError(f"its times jump after step {steps.argmax() + 1}: split it there")
    return float(f"{steps.mean():.6g}")


def _target_cell(cube: np.ndarray) -> np.ndarray:
    """The return that varies most about its static part, which it keeps, as phase traces do."""
    steps = max(1, _BLOCK_VALUES // cube[0].size)
    blocks = [cube[start : start + steps] for start in range(0, len(cube), steps)]
    with np.errstate(over="ignore", invalid="ignore"):
        static = sum(block.sum(axis=0, dtype=complex) for block in blocks) / len(cube)
        moving = sum((np.abs(block - static) ** 2).sum(axis=0) for block in blocks)
    valid = np.isfinite(moving)

    def cell(score: np.ndarray) -> np.ndarray:
        best = np.where(valid, score, -1).argmax()
        return np.moveaxis(cube, 0, -1)[np.unravel_index(best, cube.shape[1:])]

    liveliest = cell(np.asarray(moving))
    # Where nothing moves, noise picks the cell, and the phase of noise alone jumps wildly.
    return cell(np.abs(static)) if valid.any() and _is_noise(liveliest) else liveliest


def _is_noise(echo: np.ndarray) -> bool:
    """Whether a return has neither a static part that steadies its phase nor any rhythm."""
    static = echo.mean(dtype=complex)
    power = np.abs(np.fft.fft(echo - static)) ** 2 / len(echo)
    steady = abs(static) ** 2 > 10 * power.mean()
    return bool(not steady and power.max() <= (np.log(len(echo)) + _NOISE_PEAK) * power.mean())
