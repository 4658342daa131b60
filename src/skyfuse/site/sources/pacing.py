"""Keeps a live track on this machine's clock, whatever its own does."""

import math

JUMP_S, BACKWARDS_S = 5.0, 1.0
PERIOD_S = 5.0
JITTER_S, STALL_S = 0.3, 2.0
SLEW = 0.1
"""The share by which time is stretched or squeezed while a drift is made up for."""


class Pacer:
    """Times are seconds since the take began.

    No packet comes early, so the least lag of a period is the clock's own error. It is corrected
    only while it holds steady: a stream that comes faster than real time is left as it is.
    """

    def __init__(self, shift_s: float) -> None:
        self._shift_s, self._owed_s = shift_s, 0.0
        self._last: tuple[float, float] | None = None
        self._period_s, self._least_s, self._earlier_s = 0.0, math.inf, 0.0

    def shift(self, stamp_s: float, now_s: float) -> float:
        """What to add to a packet's stamps."""
        if self._last:
            last_s, then_s = self._last
            step_s = stamp_s + self._shift_s - last_s
            if not -BACKWARDS_S <= step_s <= now_s - then_s + JUMP_S:
                self._shift_s = max(now_s, last_s + 0.02) - stamp_s
            elif step_s > 0:
                paid_s = min(max(self._owed_s, -SLEW * step_s), SLEW * step_s)
                self._shift_s, self._owed_s = self._shift_s + paid_s, self._owed_s - paid_s
        # Against the clock as it will be once all that is owed is paid.
        self._least_s = min(self._least_s, now_s - stamp_s - self._shift_s - self._owed_s)
        if now_s - self._period_s >= PERIOD_S:
            lag_s = self._least_s
            if abs(lag_s) > JITTER_S and abs(lag_s - self._earlier_s) < 2 * SLEW * PERIOD_S:
                self._shift_s += lag_s * (lag_s > STALL_S)
                self._owed_s, lag_s = self._owed_s + lag_s * (lag_s <= STALL_S), 0.0
            self._period_s, self._least_s, self._earlier_s = now_s, math.inf, lag_s
        self._last = stamp_s + self._shift_s, now_s
        return self._shift_s
