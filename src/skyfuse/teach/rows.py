"""Chooses the rows that an example teaches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import NOWHERE, Tokens
from skyfuse.engine.traits import AXES, traits_of_looks
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND, UNSURE, Kind

MOST_ROWS = 16
DOUBTED = 0.3
"""Added to a moving track's chance of flying: the target may be the very one that is missed."""
CLUTTER = 0.3
"""What the clutter around a target weighs, beside the target itself."""
OPEN_SKY = 3
"""Among so few tracks, one that stands still may be the target too."""
QUIET = 0.35
"""Sound this far below a recording's loud windows is taken for a pause."""


class Shown(NamedTuple):
    """Rows to learn from. Those of one example weigh about 1 together."""

    points: np.ndarray
    shares: np.ndarray
    """The encoder's own opinion."""
    labels: np.ndarray
    weights: np.ndarray


class Studied(NamedTuple):
    """One window of a recording."""

    tokens: Tokens
    stretch: tuple[str, float]
    """Its label, and since when that has held."""
    salience: np.ndarray
    """Of each track, or a sound's level."""
    moving: np.ndarray | None
    boxed: np.ndarray | None
    """Each row's label, where there are boxes."""


def choose_rows(runtime: Runtime, main: Sequence[Studied], label: str) -> dict[Kind, Shown]:
    """The encoder's rows, and the verifier's where it has looked."""
    windows, classes = [each.tokens for each in main], runtime.info.classes
    shares = runtime.shares(np.concatenate([each.log_odds for each in windows]))
    flies = expit(np.concatenate([each.belief for each in windows]))
    numbers = np.repeat(np.arange(len(main)), [len(each.tracks) for each in windows])
    labels = np.full(len(flies), BACKGROUND, object)
    if label != BACKGROUND and len(flies):
        named = shares @ np.equal(classes, label)
        labels[:] = _guessed(main, numbers, flies, named, label)
        for number, window in enumerate(main):
            if window.boxed is not None:
                # Where no track follows a box, the target may be among those that do not quite.
                followed = ~np.isin(window.boxed, (BACKGROUND, UNSURE))
                labels[numbers == number] = window.boxed if followed.any() else UNSURE
    points = np.concatenate(
        [
            np.zeros((0, AXES), np.float32),
            *(each.points for each in windows if each.points is not None),
        ]
    )
    described = np.where((points != NOWHERE).any(axis=1), labels, UNSURE)
    found = {KINDS[windows[0].sensor]: _weighed(runtime, points, shares, described, label)}
    looked = [each.only(each.looked) for each in windows if len(each.looked)]
    if looked and "look" in runtime.lesson:
        starts = numbers.searchsorted(np.arange(len(windows)))
        rows = np.concatenate([at + each.looked for at, each in zip(starts, windows, strict=True)])
        log_odds = np.vstack([np.asarray(each.looks) for each in looked])
        descriptions = np.vstack([np.asarray(each.descriptions) for each in looked])
        points = runtime.lesson["look"].lens.points(traits_of_looks(log_odds, descriptions))
        found["look"] = _weighed(runtime, points, runtime.shares(log_odds), labels[rows], label)
    return found


def _weighed(
    runtime: Runtime, points: np.ndarray, shares: np.ndarray, labels: np.ndarray, label: str
) -> Shown:
    weights, flies = np.zeros(len(labels)), 1 - shares[:, runtime.background]
    # Clutter counts by how nearly it passes for a target.
    for rows, own, total in (
        (labels == BACKGROUND, flies + 0.03, 1 if label == BACKGROUND else CLUTTER),
        (~np.isin(labels, (BACKGROUND, UNSURE)), np.ones(len(flies)), 1),
    ):
        spread = np.random.default_rng(0).permutation(np.flatnonzero(rows))
        kept = spread[np.argsort(-own[spread], kind="stable")[:MOST_ROWS]]
        weights[kept] = total * own[kept] / (own[kept].sum() or 1)
    kept = weights > 0
    return Shown(points[kept], shares[kept], labels[kept].astype(str), weights[kept])


def _guessed(
    main: Sequence[Studied], numbers: np.ndarray, flies: np.ndarray, named: np.ndarray, label: str
) -> np.ndarray:
    """Without boxes, the target is each window's best track, and any other that surely flies.

    Only what is both still and doubted is called clutter, or a lesson would learn its own misses.
    Scenery can be half taken for a target, so such a track must also be `named` as the label says.
    """
    salience = np.concatenate([each.salience for each in main])
    if main[0].moving is None:
        return np.where(
            (salience >= QUIET * np.quantile(salience, 0.9)) | (flies > 0.5), label, UNSURE
        )
    moving = np.concatenate([each.moving for each in main if each.moving is not None])
    possible = moving | (flies > 0.5) | (named > DOUBTED)
    if not possible.any():
        possible = np.bincount(numbers)[numbers] <= OPEN_SKY
    scores, best = possible * salience * (flies + DOUBTED), np.zeros(len(main))
    np.maximum.at(best, numbers, scores)
    usual, best = np.quantile(best[best > 0], 0.9) if best.any() else 1, best[numbers]
    is_target = (scores == best) & (scores > 0.45 * usual)
    is_target |= (flies > 0.5) & (scores > 0.5 * best) & (scores > 0.3 * usual)
    is_clutter = ~possible & np.isin(numbers, numbers[is_target])
    return np.where(is_target, label, np.where(is_clutter, BACKGROUND, UNSURE))
