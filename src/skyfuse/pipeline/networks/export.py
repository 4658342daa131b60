"""Moves a network between torch and a model file's graph."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from onnx import compose, numpy_helper
from torch import Tensor, nn

from skyfuse.engine.graph import SEEN
from skyfuse.engine.model_file import ModelInfo, read_model
from skyfuse.pipeline.networks.backbone import Backbone
from skyfuse.pipeline.networks.fusion import Network
from skyfuse.pipeline.networks.layers import WIDTH
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.sensors.video.records import Appearance, PicturedTracks
from skyfuse.vocabulary import SkyfuseError

PREFIX = "network."
OPSET = 17
_SEEN = [SEEN + name for name in Appearance.shapes()]


class _SideBySide(nn.Module):
    """The encoders and the Transformer as unconnected parts, so that tokens can be reused."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        given = iter(inputs)
        tokens = [
            self.network.get_submodule(kind)(**{name: next(given) for name in record.shapes()})
            for kind, record in INPUTS.items()
        ]
        return (*tokens, *self.network.fusion(*given))


def backbone_graph(backbone: Backbone) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            backbone.eval(),
            (torch.zeros(2, *PicturedTracks.shapes()["pictures"]),),
            file,  # type: ignore[arg-type]
            input_names=["pictures"],
            output_names=_SEEN,
            dynamic_axes={"pictures": {0: "picture_rows"}},
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    # Its inner names must not meet those of the network that it will stand beside.
    own = compose.add_prefix(model, "backbone.", rename_inputs=False, rename_outputs=False)
    return own.SerializeToString()


def to_graph(network: Network, backbone: bytes) -> bytes:
    examples: dict[str, Tensor] = {}
    axes: dict[str, dict[int, str]] = {}
    for kind, record in INPUTS.items():
        shapes = record.shapes()
        examples |= {name: torch.zeros(2, *shape) for name, shape in shapes.items()}
        axes |= {name: {0: f"{kind}_rows"} for name in shapes}
    examples["tokens"] = torch.zeros(2, 3, WIDTH + network.fusion.revise.out_features)
    examples["sensors"] = torch.zeros(2, 3, dtype=torch.int64)
    axes |= {name: {0: "windows", 1: "length"} for name in ("tokens", "sensors")}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _SideBySide(network).eval(),
            tuple(examples.values()),
            file,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=[*(f"{kind}_tokens" for kind in INPUTS), "log_odds", "token_log_odds"],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
            # Together these keep each weight under its own name, so that torch can take it back.
            do_constant_folding=False,
            keep_initializers_as_inputs=True,
        )
    model = onnx.load_from_string(file.getvalue())
    inputs = [each for each in model.graph.input if each.name in examples]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.graph.MergeFrom(onnx.load_from_string(backbone).graph)
    return model.SerializeToString()


def load_network(path: Path) -> tuple[Network, ModelInfo]:
    graph, info = read_model(path)
    stored = {
        weight.name.removeprefix(PREFIX): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load_from_string(graph).graph.initializer
    }
    network = Network(len(info.classes) - 1)
    missing = network.load_state_dict(stored, strict=False).missing_keys
    if any(not name.endswith("num_batches_tracked") for name in missing):
        raise SkyfuseError(f"{path} has other layers than this network")
    return network.eval(), info
