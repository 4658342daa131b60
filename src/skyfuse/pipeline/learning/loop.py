"""A fixed schedule of steps. With so few scenes, validation is too optimistic to stop on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

CHECKS = 10
SMOOTHING = 0.04
WARMING_UP = 0.08


class Progress(NamedTuple):
    """One point of a training curve."""

    network: str
    step: int
    part: str
    loss: float
    accuracy: float


Step = Callable[[], tuple[Tensor, Tensor]]
"""Scores one batch: its loss and its accuracy."""


def cross_entropy(logits: Tensor, targets: Tensor, taught: Tensor) -> Tensor:
    """Smoothed over the classes that are `taught`, so that the others can become impossible."""
    log_p = logits.log_softmax(dim=1)
    own = log_p.gather(1, targets[:, None])[:, 0]
    losses = (1 - SMOOTHING) * own + SMOOTHING * (log_p * taught).sum(dim=1) / taught.sum()
    return -losses.sum() / max(len(losses), 1)


def accuracy(logits: Tensor, targets: Tensor) -> Tensor:
    return (logits.argmax(dim=1) == targets).float().mean()


def run_steps(
    name: str,
    module: nn.Module,
    steps: int,
    learning_rate: float,
    train: Step,
    validate: Step | None = None,
) -> list[Progress]:
    optimizer = torch.optim.AdamW(module.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        learning_rate,
        max(steps, 1),
        pct_start=WARMING_UP,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    history, recent = [], []
    for step in range(1, steps + 1):
        module.train()
        loss, right = train()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        recent.append((loss.item(), right.item()))
        if step * CHECKS // steps > (step - 1) * CHECKS // steps:
            history.append(Progress(name, step, "train", *np.mean(recent, axis=0)))
            recent = []
            if validate:
                module.eval()
                with torch.no_grad():
                    loss, right = validate()
                history.append(Progress(name, step, "validation", loss.item(), right.item()))
    module.eval()
    return history
