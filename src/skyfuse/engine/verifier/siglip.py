"""Writes either half of SigLIP (Zhai et al. 2023) as an ONNX graph, from its published weights.

Matrices are multiplied in integers, which halves the time. Each token is scaled by itself, since a
few have far larger values than the rest. One tensor is in memory at a time.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

HEAD_WIDTH = 64
STEPS = 63
"""To each side of a weight's zero. With more, sums would overflow on processors without VNNI."""
_CONTRIB, _PAGE_BYTES = "com.microsoft", 4096
Value = str | np.ndarray


class _Writer:
    def __init__(self, weights: Path, half: str, data: BinaryIO) -> None:
        self._weights, self._half, self._data = weights, half, data
        self._nodes, self._constants = list[NodeProto](), list[TensorProto]()
        with safe_open(weights, "numpy") as file:
            names = set(file.keys())
        layers = (f"encoder.layers.{number}" for number in count())
        self.layers = list(takewhile(lambda n: f"{half}.{n}.mlp.fc1.bias" in names, layers))
        self.width = len(self.tensor("encoder.layers.0.mlp.fc2.bias"))

    def tensor(self, name: str) -> np.ndarray:
        with safe_open(self._weights, "numpy") as file:
            return file.get_tensor(f"{self._half}.{name}")

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def op(self, kind: str, *inputs: Value, domain: str = "", **attributes: Any) -> str:
        names, output = list(map(self._named, inputs)), f"{kind}_{len(self._nodes)}"
        self._nodes.append(
            helper.make_node(kind, names, [output], None, None, domain, **attributes)
        )
        return output

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        scales = np.abs(weight).max(axis=1) / STEPS + np.float32(1e-12)
        whole = np.rint(weight / scales[:, None]).astype(np.int8).T
        step, zero = np.array([1 / 127], np.float32), np.array([128], np.uint8)
        peak = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        rounded = self.op("QuantizeLinear", self.op("Div", x, peak), step, zero)
        product = self.op(
            "MatMulIntegerToFloat", rounded, whole, step, scales, zero, domain=_CONTRIB
        )
        return self.op("Add", self.op("Mul", product, peak), bias)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.pair(name), epsilon=1e-6)

    def attend(self, query: Value, key: str, value: str, name: str) -> str:
        heads = self.width // HEAD_WIDTH
        found = self.op("MultiHeadAttention", query, key, value, domain=_CONTRIB, num_heads=heads)
        return self.linear(found, *self.pair(f"{name}.out_proj"))

    def think(self, x: str, norm: str, name: str) -> str:
        wide = self.linear(self.norm(x, norm), *self.pair(f"{name}.fc1"))
        gated = self.op("FastGelu", wide, domain=_CONTRIB)
        return self.op("Add", x, self.linear(gated, *self.pair(f"{name}.fc2")))

    def encoder(self, x: str) -> tuple[str, list[str]]:
        """Its output, and what each layer reads."""
        x, read = self.op("Add", x, self.tensor("embeddings.position_embedding.weight")), []
        for name in self.layers:
            read.append(self.norm(x, f"{name}.layer_norm1"))
            query, key, value = (
                self.linear(read[-1], *self.pair(f"{name}.self_attn.{each}_proj")) for each in "qkv"
            )
            x = self.op("Add", x, self.attend(query, key, value, f"{name}.self_attn"))
            x = self.think(x, f"{name}.layer_norm2", f"{name}.mlp")
        return x, read

    def model(self, inputs: Mapping[str, int], **outputs: str) -> ModelProto:
        nodes = [helper.make_node("Identity", [own], [name]) for name, own in outputs.items()]
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        start = [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()]
        graph = helper.make_graph([*self._nodes, *nodes], self._half, start, ends, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name, large = f"constant_{len(self._constants)}", value.nbytes > _PAGE_BYTES
        self._constants.append(
            tensor := numpy_helper.from_array(value[:0] if large else value, name)
        )
        if large:
            start = self._data.seek(-self._data.tell() % _PAGE_BYTES, 1)
            place = {"location": Path(self._data.name).name, "offset": start}
            for key, own in (place | {"length": self._data.write(value.tobytes())}).items():
                tensor.external_data.add(key=key, value=str(own))
            tensor.dims[0], tensor.data_location = len(value), TensorProto.EXTERNAL
            tensor.ClearField("raw_data")
        return name


def write_picture_half(weights: Path, path: Path) -> None:
    """From one `picture` [1, 3, height, width] within [-1, 1], it gives the states of its `patches`
    in every other layer from the fourth on, and a `description` of those that are `heeded`.

    Described as a whole, a drone over a beach is a beach.
    """
    with path.with_suffix(".data").open("wb") as data:
        writer = _Writer(weights, "vision_model", data)
        kernel, bias = writer.pair("embeddings.patch_embedding")
        x = writer.op("Conv", "picture", kernel, bias, strides=kernel.shape[2:])
        x = writer.op("Reshape", x, np.array([1, writer.width, -1]))
        x, read = writer.encoder(writer.op("Transpose", x, perm=[0, 2, 1]))
        # Not as a mask of the attention, which onnxruntime 1.20 ignores.
        x = writer.norm(writer.op("Compress", x, "heeded", axis=1), "post_layernorm")
        both = (
            np.split(writer.tensor(f"head.attention.in_proj_{n}"), 3) for n in ("weight", "bias")
        )
        (weight, bias), key, value = zip(*both, strict=True)
        query = (writer.tensor("head.probe").astype(float) @ weight.T + bias).astype(np.float32)
        x = writer.attend(query, writer.linear(x, *key), writer.linear(x, *value), "head.attention")
        x = writer.op("LpNormalization", writer.think(x, "head.layernorm", "head.mlp"))
        patches = writer.op("Concat", *read[3::2], axis=0)
    inputs = {"picture": TensorProto.FLOAT, "heeded": TensorProto.BOOL}
    path.write_bytes(writer.model(inputs, description=x, patches=patches).SerializeToString())


def write_text_half(weights: Path, path: Path) -> None:
    """From the `pieces` of texts [texts, length], it gives a `description` of each."""
    with path.with_suffix(".data").open("wb") as data:
        writer = _Writer(weights, "text_model", data)
        x = writer.op("Gather", writer.tensor("embeddings.token_embedding.weight"), "pieces")
        x = writer.op("Gather", writer.encoder(x)[0], np.array(-1), axis=1)
        x = writer.linear(writer.norm(x, "final_layer_norm"), *writer.pair("head"))
        x = writer.op("LpNormalization", x)
    path.write_bytes(writer.model({"pieces": TensorProto.INT64}, description=x).SerializeToString())
