"""Fits a lesson: kernel logistic regression, on top of the network's own opinion.

The replay examples ask to stay as they are, so what nothing contradicts is not forgotten.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from skyfuse.engine.lesson import FLOOR, Head, ReplayExamples, nearness
from skyfuse.engine.odds import softmax
from skyfuse.teach.examples import Example
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Kind

SHARPNESS = {"track": 1.8, "sound": 0.7, "radar": 1.0, "look": 1.0}
STIFFNESS, STEPS = 0.0007, 60
SMOOTHING = 0.003
REPLAYED = 0.1
"""A replay example's weight, where an example has 1."""
CLASH, QUIET_YIELDS, TARGET_YIELDS = 2.0, 0.4, 10.0
"""A replay example's weight halves when this many examples beside it say otherwise. Background is
whatever had no name, so it yields easily. A drone that resembles a false alarm does not."""
CONVINCING = 0.15
"""The weight of sure examples nearby at which half of a class is moved."""
OWN_CENTRES, OTHER_CENTRES, MOST_ROWS = 1000, 500, 8000


class Taught(NamedTuple):
    """The rows behind a lesson. A model file keeps them, so that a later lesson adds to them."""

    points: np.ndarray
    shares: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    keys: np.ndarray
    said: np.ndarray
    """The label of each row's example."""
    sensors: np.ndarray
    """[rows, SENSORS]"""

    @classmethod
    def of(cls, example: Example, kind: Kind) -> Self:
        count = len(example.shown[kind].labels)
        own = example.key, example.label, np.isin(SENSORS, example.sensors)
        return cls(*example.shown[kind], *(np.repeat([each], count, axis=0) for each in own))

    @classmethod
    def joined(cls, parts: Sequence["Taught"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))


def fit_head(kind: Kind, taught: Taught, replayed: ReplayExamples, classes: Sequence[str]) -> Head:
    sensors = np.array(SENSORS)[taught.sensors.any(axis=0)]
    rng, count = np.random.default_rng(0), len(taught.labels)
    taught = taught.only(np.sort(rng.permutation(count)[:MOST_ROWS]))
    own, known = (
        np.pad(shares.astype(float), [(0, 0), (0, len(classes) - shares.shape[1])])
        for shares in (taught.shares, replayed.shares)
    )
    wanted = (1 - SMOOTHING) * (taught.labels[:, None] == classes) + SMOOTHING * own
    first = rng.permutation(len(own))[:OWN_CENTRES]
    chosen = taught.points[first].astype(np.float16)
    moves = _moves(own, wanted, taught.weights * len(own) / len(first), classes)[first]
    head = Head(*replayed.lens, sensors, chosen, np.array(SHARPNESS[kind]), np.zeros(0), moves)
    before = 1 - (own * wanted).sum(axis=1)
    own, known = head.moved(taught.points, own), head.moved(replayed.points, known)
    left = _left_wrong(kind, taught, first, before, 1 - (own * wanted).sum(axis=1))
    # Where a move has mended most rows, the rest are the network's usual confusions. To learn those
    # too would cost the drones that look the same.
    taught = taught._replace(weights=taught.weights * left**3)
    offsets = np.log(np.vstack([own, known]) + FLOOR)

    near = nearness(replayed.points, taught.points, CLASH)
    clash = (near * (1 - known @ wanted.T)) @ taught.weights
    quiet = known[:, list(classes).index(BACKGROUND)]
    holding = REPLAYED / (1 + (clash / (QUIET_YIELDS * quiet + TARGET_YIELDS * (1 - quiet))) ** 2)

    nearest = replayed.points[np.argsort(-near.max(axis=1), kind="stable")[:OTHER_CENTRES]]
    centres, sharpness = np.vstack([chosen, nearest]).astype(np.float16), SHARPNESS[kind]
    # In these coordinates the penalty is a plain sum of squares, and the search is quick.
    root = cholesky(nearness(centres, centres, sharpness) + 1e-3 * np.eye(len(centres)), lower=True)
    rows = nearness(centres, np.vstack([taught.points, replayed.points]), sharpness)
    found = _regress(
        solve_triangular(root, rows, lower=True).T.astype(np.float32),
        offsets,
        np.vstack([wanted, softmax(offsets[len(own) :])]),
        np.append(taught.weights, holding)[:, None],
    )
    weights = solve_triangular(root.T, found).astype(np.float32)
    return head._replace(centres=centres, weights=weights)


def _moves(
    own: np.ndarray, wanted: np.ndarray, weights: np.ndarray, classes: Sequence[str]
) -> np.ndarray:
    """A row speaks for a class as far as the network is sure of it. Real birds do so, and moths
    that half pass for birds do not. Drones and background are never moved as a whole."""
    sure = own**4 * ~np.isin(classes, (BACKGROUND, DRONE)) * weights[:, None] / CONVINCING
    return (sure[..., None] * wanted[:, None]).astype(np.float32)


def _left_wrong(
    kind: Kind, taught: Taught, among: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """For each row, the share of the error that is left in the rows of its label around it."""
    others = taught.only(among)
    around = nearness(taught.points, others.points, SHARPNESS[kind]) * others.weights
    around *= taught.labels[:, None] == others.labels
    return ((around @ after[among] + 1e-9) / (around @ before[among] + 1e-9)).clip(0, 1)


def _regress(
    rows: np.ndarray, offsets: np.ndarray, wanted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    shape = rows.shape[1], wanted.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(offsets + rows @ flat.reshape(shape).astype(np.float32))
        slope = rows.T @ (weights * (shares - wanted)).astype(np.float32)
        misfit = -(weights * wanted * np.log(shares + 1e-12)).sum()
        return misfit + STIFFNESS / 2 * flat @ flat, slope.ravel() + STIFFNESS * flat

    start = np.zeros(shape).ravel()
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    return best.x.reshape(shape)
