"""Exports a network as one part of a model file's graph, and joins such parts."""

import io
import warnings
from collections.abc import Iterable, Mapping
from inspect import signature
from typing import Any

import onnx
import torch
from onnx import compose
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

OPSET = 17


def inputs_for(network: nn.Module, offered: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Those that its `forward` names, or all if it takes any."""
    named = signature(network.forward).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in named.values())
    return {name: each for name, each in offered.items() if takes_any or name in named}


class _ByPosition(nn.Module):
    """The exporter passes no names."""

    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(**dict(zip(self.names, inputs, strict=True)))


def export_part(
    network: nn.Module,
    name: str,
    inputs: Mapping[str, Tensor],
    axes: Mapping[Any, Any],
    outputs: list[str],
    fold: bool = False,
) -> bytes:
    """Its inner names start with `name`. Unless constants are folded, weights keep torch's.

    `axes` names the free ones: of all inputs, or by input.
    It leaves the network on the processor, and notes its parameters and its operations a row.
    """
    taken = inputs_for(network, inputs)
    part, file = _ByPosition(network.cpu(), list(taken)).eval(), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            part,
            tuple(taken.values()),
            file,  # type: ignore[arg-type]
            input_names=list(taken),
            output_names=outputs,
            dynamic_axes={name: axes.get(name, axes) for name in taken},
            opset_version=OPSET,
            dynamo=False,
            do_constant_folding=fold,
            # Or weights with equal values would be merged.
            keep_initializers_as_inputs=not fold,
        )
    model = onnx.load_from_string(file.getvalue())
    fed = [each for each in model.graph.input if each.name in inputs]
    del model.graph.input[:]
    model.graph.input.extend(fed)
    for node in model.graph.node:
        node.input[:] = [each.removeprefix("network.") for each in node.input]
    for weight in model.graph.initializer:
        weight.name = weight.name.removeprefix("network.")
    model = compose.add_prefix(model, f"{name}.", rename_inputs=False, rename_outputs=False)
    parameters, flops = count_size(part, *taken.values())
    rows = len(next(iter(inputs.values())))
    onnx.helper.set_model_props(model, {"parameters": str(parameters), "flops": str(flops // rows)})
    return model.SerializeToString()


def count_size(network: nn.Module, *inputs: Tensor) -> tuple[int, int]:
    """Parameters and operations, two to a multiply-add. Fused attention would be missed."""
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network(*inputs)
    return sum(each.numel() for each in network.parameters()), counter.get_total_flops()


def part_size(part: bytes) -> tuple[int, int]:
    noted = {each.key: int(each.value) for each in onnx.load_from_string(part).metadata_props}
    return noted["parameters"], noted["flops"]


def joined(parts: Iterable[bytes]) -> bytes:
    """They stay unconnected, so that what one gives can be reused."""
    model, *others = map(onnx.load_from_string, parts)
    for other in others:
        model.graph.MergeFrom(other.graph)
    del model.metadata_props[:]
    return model.SerializeToString()
