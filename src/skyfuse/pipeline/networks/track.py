"""The track encoder, which both cameras share."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.networks.layers import WIDTH, dense


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def log_rms(values: Tensor, floor: float) -> Tensor:
    return 0.5 * torch.log(values.square().mean(dim=1) + floor**2)


def motion_statistics(series: Tensor, size: Tensor, history: Tensor) -> Tensor:
    """How fast and straight a track flies, and how its shape varies over short and long lags."""
    velocity, shape = series[..., :2], series[..., 2:]  # [rows, steps, 2 and 5]
    drift = velocity.mean(dim=1, keepdim=True)
    speed = (drift.square().sum(dim=-1, keepdim=True) + 1e-4).sqrt()
    heading = drift / speed
    # Uneven frame times disturb only the motion along the path, so across it is measured too.
    across = velocity[..., :1] * heading[..., 1:] - velocity[..., 1:] * heading[..., :1]
    detour = torch.cat([velocity - drift, across], dim=-1).cumsum(dim=1)
    found = [size, speed[:, 0].log(), heading[:, 0, 1:].abs(), log_rms(shape, 0.005)]
    remembered = (history[:, :1] > 0).float()
    found += [remembered, history[:, :1], remembered * (torch.log(history[:, 1:] + 0.01) + 2.5)]
    for lag in (1, 2, 4, 9):
        bend = detour[:, 2 * lag :] - 2 * detour[:, lag:-lag] + detour[:, : -2 * lag]
        found += [log_rms(bend, 0.03), log_rms(shape[:, lag:] - shape[:, :-lag], 0.005)]
    return torch.cat(found, dim=-1)


class TrackEncoder(nn.Module):
    """Shape and motion each vote for a class. The surroundings only say whether it flies at all.

    So a backdrop that came with one class in training has no way to vote for it.
    """

    def __init__(self, flying: int) -> None:
        super().__init__()
        self.shape = nn.Sequential(
            conv(2, 16, 2), conv(16, 32, 2), conv(32, 32), conv(32, 64, 2), conv(64, 96)
        )
        self.motion = nn.Sequential(nn.BatchNorm1d(50), dense(50, 96, 0), dense(96, 32))
        self.context = nn.Sequential(conv(1, 12, 2), conv(12, 24, 2), conv(24, 24, 2), nn.Flatten())
        self.shape_vote = nn.Sequential(nn.Dropout(0.2), nn.Linear(96, flying))
        self.motion_vote = nn.Linear(32, flying)
        self.clarity = nn.BatchNorm1d(5)
        self.flies = nn.Sequential(dense(96 + 32 + 96 + 5, 64), nn.Linear(64, 1))

    def opinions(
        self,
        crops: Tensor,
        context: Tensor,
        series: Tensor,
        size: Tensor,
        evidence: Tensor,
        light: Tensor,
        history: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The description, the log odds of a target against clutter, and the two votes."""
        pairs = crops.flatten(0, 1)  # [rows x crops, 2 frames, height, width]
        pairs = torch.stack([pairs[:, 0], pairs[:, 1] - pairs[:, 0]], dim=1)
        pairs = pairs.contiguous(memory_format=torch.channels_last)
        shape = self.shape(pairs).mean(dim=(2, 3)).view(-1, crops.shape[1], 96).mean(dim=1)
        motion = self.motion(torch.cat([motion_statistics(series, size, history), light], dim=1))
        around = [self.context(context[:, None]), self.clarity(evidence)]
        flies = self.flies(torch.cat([shape, motion, *around], dim=1))
        description = torch.cat([shape[:, : WIDTH - 32], motion], dim=1)
        return description, flies, self.shape_vote(shape), self.motion_vote(motion)

    def forward(self, **inputs: Tensor) -> Tensor:
        description, flies, by_shape, by_motion = self.opinions(**inputs)
        evidence = flies + (by_shape + by_motion).log_softmax(dim=1)
        return torch.cat([description * flies.sigmoid(), evidence], dim=1)
