"""What a model file carries for teaching, and what it has been taught. The network never changes.

A lesson shifts a row's log odds by how near it lies to examples, and so leaves alone what is unlike
all of them.
"""

import base64
import io
from collections.abc import Mapping
from typing import NamedTuple, TypeVar, cast

import numpy as np

from skyfuse.engine.odds import IMPOSSIBLE, softmax
from skyfuse.engine.traits import Lens
from skyfuse.vocabulary import SENSORS, Kind

EXEMPLARS_KEY, LESSON_KEY = "skyfuse_exemplars", "skyfuse_lesson"
FLOOR = 0.02
"""A class that is favoured rises from at least here, however sure the network was against it."""
_NEVER = 30.0


class Exemplars(NamedTuple):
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

    def shift(self, points: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """Where no example is near, the logits stay as they are."""
        shifts = nearness(points, self.centres, float(self.sharpness)) @ self.weights
        gains = np.exp(shifts.clip(-_NEVER, _NEVER), dtype=float)
        return np.log(softmax(logits) * gains + FLOOR * (gains - 1).clip(0) + 1e-20)


Lesson = Mapping[Kind, Head]
Record = TypeVar("Record", bound=tuple)


def nearness(points: np.ndarray, centres: np.ndarray, sharpness: float) -> np.ndarray:
    points, centres = points.astype(float), centres.astype(float)
    apart = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.exp(-sharpness * (apart - 2 * points @ centres.T).clip(0))


def pooled(log_odds: np.ndarray, sensors: np.ndarray) -> np.ndarray:
    """The rule that ends the network's fusion, for any number of flying classes.

    From those of tokens [windows, tokens, classes] to those of windows.
    """
    odds = np.exp(log_odds.clip(-_NEVER, _NEVER), dtype=float)
    belongs = sensors[..., None] == np.arange(len(SENSORS))
    flying = odds.sum(axis=2, keepdims=True)
    surest = (belongs * flying).max(axis=1)[..., None]
    shares = belongs.transpose(0, 2, 1) @ (odds / flying * (flying / (1 + flying)).clip(1e-3) ** 4)
    by_sensor = surest * shares / (shares.sum(axis=2, keepdims=True) + 1e-15) + 1e-13
    return np.log(np.expm1(np.log1p(by_sensor).sum(axis=1)))


def widened(logits: np.ndarray, added: int) -> np.ndarray:
    """With classes that the network does not know."""
    return np.pad(logits, [*[(0, 0)] * (logits.ndim - 1), (0, added)], constant_values=IMPOSSIBLE)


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
