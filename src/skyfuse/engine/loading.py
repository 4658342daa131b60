"""Opens a model file of any format."""

from pathlib import Path

from skyfuse.engine.earlier.info import EarlierInfo
from skyfuse.engine.earlier.runtime import EarlierRuntime
from skyfuse.engine.model_file import FORMAT_VERSION, ModelInfo, read_model
from skyfuse.engine.runtime import Runtime


def load(path: Path, threads: int = 1) -> Runtime:
    graph, version, description = read_model(path)
    if version == FORMAT_VERSION:
        return Runtime(graph, ModelInfo.model_validate_json(description), threads)
    return EarlierRuntime(graph, EarlierInfo.model_validate_json(description), threads)
