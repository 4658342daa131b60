"""The radar encoder: a small convolutional network over the spectrum and the rhythm."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.learning.layers import WIDTH, dense
from skyfuse.sensors.radar.features import BINS


def conv1d(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm1d(outputs),
        nn.ReLU(),
    )


class Encoder(nn.Module):
    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        self.spectrum = nn.Sequential(
            conv1d(1, 12, 7, 2), conv1d(12, 16, 5, 2), conv1d(16, 16, 5, 2), nn.Flatten()
        )
        self.beat = nn.Sequential(
            conv1d(2, 12, 7, 2), conv1d(12, 16, 5, 2), conv1d(16, 16, 5, 2), conv1d(16, 16, 5)
        )
        self.describe = dense(2 * BINS + 32, WIDTH, 0.2)
        self.vote = nn.Linear(WIDTH, len(flying))

    def forward(self, doppler: Tensor, rhythm: Tensor) -> Tensor:
        beat = self.beat(4 * rhythm)
        found = [self.spectrum(doppler[:, None]), beat.amax(dim=2), beat.mean(dim=2)]
        description = self.describe(torch.cat(found, dim=1))
        return torch.cat([description, self.vote(description)], dim=1)
