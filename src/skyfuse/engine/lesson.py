"""What a model file carries for teaching, and what it has been taught. The network never changes.

A lesson shifts a row's log odds by how near it lies to examples, and so leaves alone what is unlike
all of them.
"""

import base64
import io
from collections.abc import Mapping
from typing import NamedTuple, TypeVar, cast

import numpy as np

from skyfuse.engine.traits import Lens
from skyfuse.vocabulary import Kind

REPLAY_KEY, LESSON_KEY = "skyfuse_exemplars", "skyfuse_lesson"
FLOOR = 0.02
"""A class that is favoured rises from at least here, however sure the network was against it."""
_NEVER = 30.0


class ReplayExamples(NamedTuple):
    """Rows that the network learnt from, with its own opinion of them."""

    centre: np.ndarray
    axes: np.ndarray
    points: np.ndarray
    shares: np.ndarray

    @property
    def lens(self) -> Lens:
        return Lens(self.centre, self.axes)


class Head(NamedTuple):
    """The lesson for one kind of row."""

    centre: np.ndarray
    axes: np.ndarray
    sensors: np.ndarray
    """Those that it holds for."""
    centres: np.ndarray
    sharpness: np.ndarray
    weights: np.ndarray
    """[centres, classes]"""

    @property
    def lens(self) -> Lens:
        return Lens(self.centre, self.axes)

    def shift(self, points: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Where no example is near, the probabilities stay as they are."""
        shifts = nearness(points, self.centres, float(self.sharpness)) @ self.weights
        gains = np.exp(shifts.clip(-_NEVER, _NEVER), dtype=float)
        odds = shares * gains + FLOOR * (gains - 1).clip(0) + 1e-20
        return odds / odds.sum(axis=1, keepdims=True)


Lesson = Mapping[Kind, Head]
Record = TypeVar("Record", bound=tuple)


def nearness(points: np.ndarray, centres: np.ndarray, sharpness: float) -> np.ndarray:
    points, centres = points.astype(float), centres.astype(float)
    apart = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.exp(-sharpness * (apart - 2 * points @ centres.T).clip(0))


def packed(records: Mapping[Kind, NamedTuple]) -> str:
    """As text, which is all that an ONNX file's metadata can hold."""
    arrays = {f"{kind}.{n}": a for kind, own in records.items() for n, a in own._asdict().items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return base64.b64encode(file.getvalue()).decode()


def unpacked(text: str | None, record: type[Record]) -> dict[Kind, Record]:
    found: dict[Kind, dict[str, np.ndarray]] = {}
    for key, array in np.load(io.BytesIO(base64.b64decode(text))).items() if text else ():
        kind, name = key.split(".")
        found.setdefault(cast(Kind, kind), {})[name] = array
    return {kind: record(**arrays) for kind, arrays in found.items()}
