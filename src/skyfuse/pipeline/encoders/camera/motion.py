"""Fixed measures of how a track moves."""

import torch
from torch import Tensor

STATISTICS = 48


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
