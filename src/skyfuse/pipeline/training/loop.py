"""A fixed schedule of steps. With so few scenes, validation is too optimistic to stop on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.training.examples import Examples
from skyfuse.sensors.rows import Rows

CHECKS = 10
SMOOTHING = 0.04
WARMING_UP = 0.08
VALIDATION_ROWS = 128


class Progress(NamedTuple):
    """One point of a training curve."""

    network: str
    step: int
    part: str
    loss: float
    accuracy: float


Step = Callable[[], tuple[Tensor, float]]
"""Scores one batch: its loss and its accuracy."""


def on_one_thread(seed: int) -> None:
    """One thread gives the same sums, and so the same model, on any number of cores."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def tensors(rows: Rows) -> dict[str, Tensor]:
    return {name: torch.from_numpy(np.asarray(a, np.float32)) for name, a in rows.arrays().items()}


def cross_entropy(logits: Tensor, targets: Tensor, taught: Tensor) -> Tensor:
    """Smoothed over the classes that are `taught`, so that the others can become impossible."""
    log_p = logits.log_softmax(dim=1)
    own = log_p.gather(1, targets[:, None])[:, 0]
    losses = (1 - SMOOTHING) * own + SMOOTHING * log_p[:, taught].mean(dim=1)
    return -losses.sum() / max(len(losses), 1)


def accuracy(logits: Tensor, targets: Tensor) -> float:
    return (logits.argmax(dim=1) == targets).float().mean().item()


def fit(
    name: str,
    module: nn.Module,
    draw: Callable[[], tuple[Rows, np.ndarray]],
    score: Callable[[Rows, np.ndarray], tuple[Tensor, float]],
    validation: Examples | None,
    settings: TrainSettings,
) -> list[Progress]:
    """For as many steps as the settings give under this name."""
    # Its own generator, so that whether there is validation changes nothing in training.
    held = validation.draw(VALIDATION_ROWS, np.random.default_rng(0)) if validation else None
    return run_steps(
        name,
        module,
        getattr(settings.steps, name),
        settings.learning_rate,
        lambda: score(*draw()),
        (lambda: score(*held)) if held else None,
    )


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
        recent.append((loss.item(), right))
        if step * CHECKS // steps > (step - 1) * CHECKS // steps:
            history.append(Progress(name, step, "train", *np.mean(recent, axis=0)))
            recent = []
            if validate:
                module.eval()
                with torch.no_grad():
                    loss, right = validate()
                history.append(Progress(name, step, "validation", loss.item(), right))
    module.eval()
    return history
