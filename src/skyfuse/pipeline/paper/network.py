"""The paper's network: a Transformer over the time steps of one sensor's sample."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.paper.features import STEPS, VALUES

WIDTH, DROPOUT = 256, 0.2


class PaperNetwork(nn.Module):
    positions: Tensor

    def __init__(self, classes: int, pool: int = 1) -> None:
        super().__init__()
        self.pool = nn.AvgPool1d(pool, ceil_mode=True)
        self.project = nn.Linear(VALUES, WIDTH)
        angles = torch.arange(STEPS)[:, None] * 1e4 ** (-torch.arange(0, WIDTH, 2) / WIDTH)
        self.register_buffer("positions", torch.stack([angles.sin(), angles.cos()], 2).flatten(1))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(WIDTH, 4, 1024, DROPOUT, "gelu", batch_first=True)
                for _ in range(2)
            )
        )
        self.head = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 512),
            nn.GELU(),
            nn.Dropout(DROPOUT),
            nn.Linear(512, classes),
        )

    def forward(self, sequence: Tensor) -> Tensor:
        steps = self.pool(sequence.transpose(1, 2)).transpose(1, 2)  # [samples, steps, values]
        x = self.project(steps) + self.positions[: steps.shape[1]]
        return self.head(self.layers(x).mean(dim=1))
