"""The verifier's network. A process holds it once, whichever models and cameras use it."""

import os
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from skyfuse.engine.graph import open_session
from skyfuse.engine.verifier.pin import Pin
from skyfuse.engine.verifier.weights import GRAPH, Tell, at_hand, fetch
from skyfuse.vocabulary import VERIFIER_MODES, VERIFIER_VARIABLE, SkyfuseError

SIDE_PX, PATCHES = 224, 14
RETRY_S = 600.0


class Network:
    """`source` is one of `VERIFIER_MODES`, or a folder."""

    def __init__(self, pin: Pin, source: str) -> None:
        self.pin, self._source = pin, source
        self._folder = None if source in VERIFIER_MODES else Path(source)
        self._prepared: Path | None = None
        self._session: InferenceSession | None = None
        self._lock, self._tried, self._told = threading.RLock(), source == "off", source == "off"
        self.tell: Tell = lambda text: print(text, file=sys.stderr)

    def __reduce__(self) -> tuple[Callable, tuple[Pin, str]]:
        return _shared, (self.pin, self._source)

    @property
    def name(self) -> str | None:
        """None until it is ready."""
        return self.pin.repository if self._prepared else None

    def fetch(self) -> Path:
        self._prepared = fetch(self.pin, self._folder, self._source == "download", self.tell)
        return self._prepared

    def get_ready(self, waits: bool = True) -> None:
        """For a camera. If that fails, the user is told once, and all goes on without it."""
        with self._lock:
            if self._tried:
                return
            self._tried = True
            if waits:
                self._attempt()
            elif found := at_hand(self.pin, self._folder):
                self._prepared = found
            else:
                threading.Thread(target=self._persist, daemon=True).start()

    def tell_absence(self, why: str) -> None:
        if not self._told:
            self._told = True
            self.tell(
                f"Cameras are judged without the verifier, and near targets less well: {why}. "
                "See `skyfuse fetch --help`."
            )

    def run(self, picture: np.ndarray, heeded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of RGB [SIDE_PX, SIDE_PX, 3]: a unit vector that describes the patches that are `heeded`,
        and the states of them all [layers, patches, width]."""
        with self._lock:
            assert self._prepared
            self._session = self._session or open_session(self._prepared / GRAPH, 1)
        planes = picture.transpose(2, 0, 1)[None] / np.float32(127.5) - 1
        description, patches = self._session.run(
            None, {"picture": planes, "heeded": heeded.ravel()}
        )
        return description.ravel(), patches

    def _attempt(self) -> bool:
        try:
            self.fetch()
        except (SkyfuseError, OSError) as error:
            self.tell_absence(str(error).rstrip("."))
        return bool(self._prepared)

    def _persist(self) -> None:
        while not self._attempt():
            time.sleep(RETRY_S)
        self.tell("The verifier is in use from now on.")


def checked_source(source: str | os.PathLike[str] | None) -> str:
    """Without one, the environment's holds, or else a download is allowed."""
    if (source := source or os.environ.get(VERIFIER_VARIABLE) or "download") in VERIFIER_MODES:
        return str(source)
    if not Path(source).is_dir():
        modes = ", ".join(VERIFIER_MODES)
        raise SkyfuseError(f"the verifier must be {modes} or a folder, and {source} is none")
    return str(Path(source).absolute())


def network_for(pin: Pin, source: str | os.PathLike[str] | None) -> Network:
    return _shared(pin, checked_source(source))


def required(pin: Pin) -> Network:
    """For the pipeline, whose results must not hang on whether the weights could be had."""
    network = network_for(pin, None)
    if os.environ.get(VERIFIER_VARIABLE) == "off":
        raise SkyfuseError(
            f"{VERIFIER_VARIABLE} is off. To do without, set pretrain.verifier to null"
        )
    try:
        network.name or network.fetch()
    except SkyfuseError as error:
        raise SkyfuseError(f"The verifier is needed, but {error}") from error
    return network


@cache
def _shared(pin: Pin, source: str) -> Network:
    return Network(pin, source)
