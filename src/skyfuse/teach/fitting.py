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
from skyfuse.vocabulary import BACKGROUND, SENSORS, Kind

SHARPNESS = {"track": 1.8, "sound": 0.7, "radar": 1.0}
STIFFNESS, STEPS = 0.0007, 60
SMOOTHING = 0.003
REPLAYED = 0.1
"""A replay example's weight, where an example has 1."""
CLASH, QUIET_YIELDS, TARGET_YIELDS = 2.0, 0.4, 10.0
"""A replay example's weight halves when this many examples beside it say otherwise. Background is
whatever had no name, so it yields easily. A drone that resembles a false alarm does not."""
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
    def of(cls, example: Example) -> Self:
        count = len(example.shown.labels)
        own = example.key, example.label, np.isin(SENSORS, example.sensors)
        return cls(*example.shown, *(np.repeat([each], count, axis=0) for each in own))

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
    offsets = np.log(np.vstack([own, known]) + FLOOR)

    near = nearness(replayed.points, taught.points, CLASH)
    clash = (near * (1 - known @ wanted.T)) @ taught.weights
    quiet = known[:, list(classes).index(BACKGROUND)]
    holding = REPLAYED / (1 + (clash / (QUIET_YIELDS * quiet + TARGET_YIELDS * (1 - quiet))) ** 2)

    chosen = taught.points[rng.permutation(len(own))[:OWN_CENTRES]]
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
    return Head(*replayed.lens, sensors, centres, np.array(sharpness), weights)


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
