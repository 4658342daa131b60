"""Tells what is in the sky from sound, thermal video, colour video and radar."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skyfuse.engine.model import Model, predict
    from skyfuse.engine.results import Prediction
    from skyfuse.vocabulary import RecordingError, SkyfuseError

__all__ = ["Model", "Prediction", "RecordingError", "SkyfuseError", "predict"]


def __getattr__(name: str) -> Any:
    # Loaded late, so that the command can cap NumPy's threads before NumPy starts them.
    if name in __all__:
        return getattr(import_module("skyfuse.engine.model"), name)
    raise AttributeError(f"module 'skyfuse' has no attribute {name!r}")
