"""Opens a model file of any format."""

from pathlib import Path

from skyfuse.engine.earlier.info import LAST_EARLIER, EarlierInfo
from skyfuse.engine.earlier.runtime import EarlierRuntime
from skyfuse.engine.model_file import ModelInfo, read_model
from skyfuse.engine.runtime import Runtime, VerifierSource


def load(path: Path, threads: int = 1, verifier: VerifierSource = None) -> Runtime:
    graph, info = _read(path)
    kind = EarlierRuntime if isinstance(info, EarlierInfo) else Runtime
    return kind(graph, info, threads, verifier)


def load_info(path: Path) -> ModelInfo:
    return _read(path)[1]


def _read(path: Path) -> tuple[bytes, ModelInfo]:
    graph, version, description = read_model(path)
    kind = ModelInfo if version > LAST_EARLIER else EarlierInfo
    return graph, kind.model_validate_json(description)
