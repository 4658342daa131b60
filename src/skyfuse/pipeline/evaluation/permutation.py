"""A paired permutation test: two runs' answers are swapped at random, a whole scene at a time."""

import math

import numpy as np
import scipy  # Its statistics take a second to load, which it does on first use.

# With a few scenes, or one that outweighs the rest, the swaps reach little further than the change
# that was seen. So no margin is less than this many of their standard deviations.
LEAST_DEVIATIONS = 1.96
TIE = 1e-9


def draw_swaps(scenes: int, draws: int) -> np.ndarray:
    """[scene, draw], 1 where the runs change places. The first draw swaps nothing."""
    swaps = np.random.default_rng(0).integers(2, size=(scenes, draws + 1), dtype=bool)
    swaps[:, 0] = False
    return swaps.astype(float)


def margins(changes: np.ndarray, level: float) -> np.ndarray:
    """From each figure's change under each swap [figure, draw], how far chance moves it.

    At most `level` of the draws take any figure past its margin: this is Westfall and Young's
    single-step minP correction. It goes by ranks, so that a sensor with few scenes is not held to
    the long tails of one with many.
    """
    sizes = np.abs(changes).round(12)
    smallest_rank = scipy.stats.rankdata(-sizes, method="max", axis=1).min(axis=0)
    rank = int(np.sort(smallest_rank)[int(level * len(smallest_rank))])
    reached = np.partition(sizes, -rank, axis=1)[:, -rank]
    return np.maximum(reached, LEAST_DEVIATIONS * np.sqrt((sizes**2).mean(axis=1))) * (1 + TIE)


def seed_margins(gains: np.ndarray) -> np.ndarray:
    """Student's 95% margin of the mean of [figure, seed], for what a seed does to all scenes."""
    figures, seeds = gains.shape
    if seeds == 1:
        return np.zeros(figures)
    return scipy.stats.t.ppf(0.975, seeds - 1) * scipy.stats.sem(gains, axis=1)


def fewest_scenes(level: float) -> int:
    """With fewer scenes that differ, chance too often puts all of them on one run's side."""
    return math.ceil(math.log2(2 / level))
