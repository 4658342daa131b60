"""The shapes of a recording's timeline, as SVG paths whose size does not grow with its length."""

import math

import numpy as np

from skyfuse.engine.results import Prediction
from skyfuse.output.text import clock
from skyfuse.vocabulary import BACKGROUND, DRONE

# Every lane is drawn in a box of this size, which the page stretches.
WIDTH = 1000
HEIGHT = 100
MAX_BARS = 250
MAX_TICKS = 8
TICK_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)


def segment_paths(prediction: Prediction) -> dict[str, str]:
    """A path for each class, tallest first. Classes that overlap share the lane's height."""
    covered: dict[str, np.ndarray] = {}
    bars_per_s = MAX_BARS / (prediction.duration_s or 1)
    for segment in sorted(prediction.segments, key=lambda segment: segment.label == DRONE):
        first = min(round(segment.start_s * bars_per_s), MAX_BARS - 1)
        last = max(round(segment.end_s * bars_per_s), first + 1)
        covered.setdefault(segment.label, np.zeros(MAX_BARS))[first:last] = 1
    edges = np.linspace(0, 1, MAX_BARS + 1)
    tops = np.cumsum([np.zeros(MAX_BARS), *reversed(covered.values())], axis=0)[:0:-1]
    shares = zip(covered.items(), tops / np.maximum(tops[:1], 1), strict=True)
    return {label: _steps(edges, top * own) for (label, own), top in shares}


def probability_paths(prediction: Prediction, windows: np.ndarray) -> dict[str, str]:
    """The flying classes stacked, tallest first; what stays blank is background."""
    labels = list(prediction.probabilities)
    flying = sorted(set(labels) - {BACKGROUND}, key=lambda label: (label != DRONE, label))
    shares = np.nan_to_num(windows[:, [labels.index(label) for label in flying]])
    count = min(len(shares), MAX_BARS)
    bars = np.split(np.arange(len(shares)), np.arange(1, count) * len(shares) // count)
    # A bar shows its liveliest window: a mean would erase five seconds of an hour.
    chosen = [bar[shares[bar].sum(axis=1).argmax()] for bar in bars]
    edges_s = prediction.timeline.edges_s[[*(bar[0] for bar in bars), -1]]
    tops = shares[chosen].cumsum(axis=1).T
    edges = edges_s / prediction.duration_s
    return {label: _steps(edges, top) for label, top in zip(flying[::-1], tops[::-1], strict=True)}


def ticks(duration_s: float) -> list[tuple[float, str]]:
    """Round times, each with its position in percent."""
    least_s = duration_s / MAX_TICKS
    hours_s = 3600 * math.ceil(least_s / 3600)
    step_s = next((step for step in TICK_STEPS_S if step >= least_s), hours_s)
    return [
        (round(100 * time_s / duration_s, 2), clock(time_s).removesuffix(".0"))
        for time_s in np.arange(0, 0.97 * duration_s, step_s).tolist()
    ]


def _steps(edges: np.ndarray, heights: np.ndarray) -> str:
    """The area under a step function, with edges and heights given from 0 to 1."""
    xs, ys = np.rint(edges * WIDTH), np.rint((1 - heights) * HEIGHT)
    changes = np.flatnonzero(np.diff(ys, prepend=HEIGHT))
    path = "".join(f"H{xs[at]:.0f}V{abs(ys[at]):.0f}" for at in changes)
    return f"M0 {HEIGHT}{path}H{xs[-1]:.0f}V{HEIGHT}Z"
