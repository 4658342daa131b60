"""A baseline: one hidden layer over the Doppler spectrum."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.learning.layers import WIDTH, dense
from skyfuse.sensors.radar.features import BINS


class Encoder(nn.Module):
    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        self.describe = dense(BINS, WIDTH)
        self.vote = nn.Linear(WIDTH, len(flying))

    def forward(self, doppler: Tensor) -> Tensor:
        description = self.describe(doppler)
        return torch.cat([description, self.vote(description)], dim=1)
