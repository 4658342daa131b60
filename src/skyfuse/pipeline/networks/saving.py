"""Writes model files, and makes variants of a graph. It needs no torch."""

import hashlib
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from skyfuse.engine.model_file import CHECKSUM_KEY, INFO_KEY, ModelInfo
from skyfuse.files import atomic


def write_model(path: Path, graph: bytes, info: ModelInfo) -> None:
    model = onnx.load_from_string(graph)
    del model.metadata_props[:]
    body = model.SerializeToString() + _entry(INFO_KEY, info.model_dump_json())
    with atomic(path) as partial:
        partial.write_bytes(body + _entry(CHECKSUM_KEY, hashlib.sha256(body).hexdigest()))


def _entry(key: str, value: str) -> bytes:
    """Protocol buffers merge when joined, so this becomes the last of the metadata."""
    entry = onnx.StringStringEntryProto(key=key, value=value)
    return onnx.ModelProto(metadata_props=[entry]).SerializeToString()


def untrained_fusion(graph: bytes) -> bytes:
    """The same encoders and odds rule, with a Transformer that revises nothing."""
    model = onnx.load_from_string(graph)
    weights = {each.name: each for each in model.graph.initializer}
    for name in ("network.fusion.revise.weight", "network.fusion.revise.bias"):
        zeros = np.zeros_like(numpy_helper.to_array(weights[name]))
        weights[name].CopyFrom(numpy_helper.from_array(zeros, name))
    return model.SerializeToString()
