"""A baseline: one hidden layer over the mean spectrum."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.learning.layers import WIDTH, dense
from skyfuse.sensors.sound.features import BINS


class Encoder(nn.Module):
    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        self.describe = dense(BINS, WIDTH)
        self.vote = nn.Linear(WIDTH, len(flying))

    def forward(self, spectrogram: Tensor) -> Tensor:
        description = self.describe(spectrogram.mean(dim=1))
        return torch.cat([description, self.vote(description)], dim=1)
