"""A variant of a graph, to compare with. It needs no torch."""

import numpy as np
import onnx
from onnx import numpy_helper


def untrained_fusion(graph: bytes) -> bytes:
    """The same encoders and odds rule, with a Transformer that revises nothing."""
    model = onnx.load_from_string(graph)
    weights = {each.name: each for each in model.graph.initializer}
    for name in ("network.fusion.revise.weight", "network.fusion.revise.bias"):
        zeros = np.zeros_like(numpy_helper.to_array(weights[name]))
        weights[name].CopyFrom(numpy_helper.from_array(zeros, name))
    return model.SerializeToString()
