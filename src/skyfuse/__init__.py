"""Tells what is in the sky from sound, thermal video, colour video and radar."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skyfuse.engine.model import Model, predict
    from skyfuse.engine.results import Prediction
    from skyfuse.vocabulary import RecordingError, SkyfuseError

# These libraries read it as they load. ONNX Runtime would also store an id under the home folder.
for _name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DVC_NO_ANALYTICS"):
    os.environ.setdefault(_name, "1")

__all__ = ["Model", "Prediction", "RecordingError", "SkyfuseError", "predict"]


def __getattr__(name: str) -> Any:
    # Loaded late, so that the command can cap NumPy's threads before NumPy starts them.
    if name in __all__:
        return getattr(import_module("skyfuse.engine.model"), name)
    raise AttributeError(f"module 'skyfuse' has no attribute {name!r}")
