"""The verifier's head, and its answers for the recordings that each encoder never saw."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from skyfuse.engine.verifier.pin import Pin

PIN, HEAD = "pin.json", "head.txt"


def write_head(folder: Path, pin: Pin, head: str) -> None:
    (folder / PIN).write_text(pin.model_dump_json(), "utf-8")
    (folder / HEAD).write_text(head, "utf-8")


def read_head(folder: Path) -> tuple[Pin, str] | None:
    """As a model file carries it. A run without a verifier has none."""
    if not (folder / PIN).exists():
        return None
    return Pin.model_validate_json((folder / PIN).read_bytes()), (folder / HEAD).read_text("utf-8")


class Verified(NamedTuple):
    """All the tokens of the windows in which the verifier has had a say."""

    window: np.ndarray
    """Its number in the camera's store, in order."""
    label: np.ndarray
    tracks: np.ndarray
    log_odds: np.ndarray
    measures: np.ndarray
    boxes: np.ndarray
    looks: np.ndarray
    descriptions: np.ndarray

    @classmethod
    def read(cls, folder: Path, model: str) -> Self | None:
        if not (path := folder / f"{model}.verified.npz").exists():
            return None
        with np.load(path) as file:
            return cls(**file)

    def write(self, folder: Path, model: str) -> None:
        np.savez_compressed(folder / f"{model}.verified.npz", **self._asdict())

    def of(self, window: int) -> Self:
        rows = slice(*self.window.searchsorted([window, window + 1]))
        return type(self)(*(column[rows] for column in self))
