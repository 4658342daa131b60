"""A baseline: one hidden layer over the backbone's description of a track's shape."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.learning.layers import WIDTH, dense
from skyfuse.sensors.video.records import SHAPE


class Encoder(nn.Module):
    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        self.describe = dense(SHAPE, WIDTH)
        self.vote = nn.Linear(WIDTH, len(flying))

    def forward(self, shape: Tensor) -> Tensor:
        description = self.describe(shape)
        return torch.cat([description, self.vote(description)], dim=1)
