"""The backbone, which describes a track's pictures. It is the same in every fold's model.

Its layers are those of MobileNetV4-Conv-S (Qin et al. 2024), twice over a common trunk. One copy
keeps its pretrained weights, and knows roads, trees and cars. The other is tuned on drawn targets.
"""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from skyfuse.sensors.video.records import GENERAL, SHAPE, SUBJECTS

_BLOCKS = [
    *[(5, 192, 5, 96), *[(0, 192, 3, 96)] * 4, (3, 384, 0, 96)],
    *[(3, 576, 3, 128), (5, 512, 5, 128), (0, 512, 5, 128), (0, 384, 5, 128)],
    *[(0, 512, 3, 128)] * 2,
]
"""The depthwise kernel before widening, the width, the kernel after, and the outputs."""
_A_STAGE = 6


class Unit(nn.Sequential):
    """A convolution and its normalisation. `source` names both in the pretrained file."""

    def __init__(
        self,
        source: str,
        inputs: int,
        outputs: int,
        kernel: int,
        stride: int = 1,
        relu: bool = True,
    ) -> None:
        groups = inputs if ".dw_" in source else 1
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, 1, groups, False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)
        self.source = source

    def load(self, weights: Mapping[str, Tensor]) -> None:
        kernel = weights[f"{self.source}.conv.weight" if self.source else "conv_stem.weight"]
        # A grey picture is the same in all three of the stem's colours.
        self[0].load_state_dict({"weight": kernel if self.source else kernel.sum(1, keepdim=True)})
        norm = (
            f"{self.source}.bn" if self.source.count(".") > 2 else f"{self.source}.bn1".lstrip(".")
        )
        self[1].load_state_dict({key: weights[f"{norm}.{key}"] for key in self[1].state_dict()})


class Block(nn.Module):
    def __init__(self, number: int, inputs: int) -> None:
        super().__init__()
        before, width, after, outputs = _BLOCKS[number]
        stage, place = divmod(number, _A_STAGE)
        name, self.shortcut = f"blocks.{2 + stage}.{place}", place > 0
        self.units = nn.Sequential()
        if before:
            self.units.append(Unit(f"{name}.dw_start", inputs, inputs, before, relu=False))
        self.units.append(Unit(f"{name}.pw_exp", inputs, width, 1))
        if after:
            self.units.append(Unit(f"{name}.dw_mid", width, width, after, 1 if place else 2))
        self.units.append(Unit(f"{name}.pw_proj", width, outputs, 1, relu=False))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.units(x) if self.shortcut else self.units(x)


class Backbone(nn.Module):
    def __init__(self, pretrained: Mapping[str, Tensor] | None = None) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            Unit("", 1, 32, 3, 2), Unit("blocks.0.0", 32, 32, 3, 2), Unit("blocks.0.1", 32, 32, 1)
        )
        inputs = [64, *(block[-1] for block in _BLOCKS[:-1])]
        self.general = nn.Sequential(
            Unit("blocks.1.0", 32, 96, 3, 2),
            Unit("blocks.1.1", 96, 64, 1),
            *map(Block, range(len(_BLOCKS)), inputs),
            Unit("blocks.4.0", 128, GENERAL, 1),
        )
        for unit in self.modules():
            if pretrained and isinstance(unit, Unit):
                unit.load(pretrained)
        self.tuned = copy.deepcopy(self.general)
        self.shape = nn.Sequential(nn.Linear(GENERAL, SHAPE), nn.BatchNorm1d(SHAPE), nn.ReLU())
        self.subject = nn.Linear(SHAPE, len(SUBJECTS))

    def edges(self, pictures: Tensor) -> Tensor:
        """From pictures [count, height, width] of any exposure."""
        pictures = pictures[:, None]
        spread = pictures.amax(dim=(2, 3), keepdim=True) - pictures.amin(dim=(2, 3), keepdim=True)
        scaled = (pictures - pictures.mean(dim=(2, 3), keepdim=True)) / (0.3 * spread + 2)
        return self.trunk(scaled.contiguous(memory_format=torch.channels_last))

    def recognise(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        """A description of the shape, and the logits of the subjects."""
        shape = self.shape(self.tuned(edges).mean(dim=(2, 3)))
        return shape, self.subject(shape)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The fields of `Appearance`, from two pictures of each object and one of its setting."""
        first, second, around = (self.edges(pictures[:, index]) for index in range(3))
        shapes, subjects = self.recognise(torch.cat([first, second]))
        general = self.general(torch.cat([first, around])).mean(dim=(2, 3))
        shape, subject = (
            each.view(2, -1, each.shape[1]).mean(dim=0)
            for each in (shapes, subjects.log_softmax(dim=1))
        )
        return shape, subject, *general.view(2, -1, GENERAL).unbind()  # type: ignore[return-value]
