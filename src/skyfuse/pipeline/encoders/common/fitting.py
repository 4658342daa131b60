"""Fits a network to batches of labelled rows."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from skyfuse.pipeline.encoders.common.examples import Examples
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import inputs_for
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.learning.loop import Progress, accuracy, cross_entropy, run_steps
from skyfuse.pipeline.params import TrainSettings
from skyfuse.sensors.common.rows import Rows

VALIDATION_ROWS = 128


class Task(NamedTuple):
    examples: Examples
    validation: Examples | None
    order: list[str]
    """Background and then the flying classes, as the network has them."""
    settings: TrainSettings
    rng: np.random.Generator


def build_encoder(group: str, settings: TrainSettings, order: list[str]) -> nn.Module:
    """The class `Encoder`, from the file that the parameters name."""
    name = getattr(settings.encoders, group)
    network = import_module(f"skyfuse.pipeline.encoders.{group}.networks.{name}")
    return network.Encoder(order[1:]).to(device.DEVICE)


def encode(encoder: nn.Module, rows: Rows) -> Tensor:
    return encoder(**inputs_for(encoder, device.tensors(rows)))


def fit_encoder(encoder: nn.Module, task: Task) -> list[Progress]:
    """By cross entropy, of each of its `votes` if it has several. It may bring its own `fit`."""
    if own_fit := getattr(encoder, "fit", None):
        return own_fit(task)
    examples, validation, order, settings, rng = task
    taught = device.tensor([name in examples.labels for name in order])

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, Tensor]:
        targets = device.tensor([order.index(label) for label in labels])
        if votes_of := getattr(encoder, "votes", None):
            votes = votes_of(**inputs_for(encoder, device.tensors(rows)))
        else:
            votes = [encode(encoder, rows)[:, WIDTH:]]
        logits = torch.stack([pad(each, (1, 0)) for each in votes])
        losses = torch.stack([cross_entropy(each, targets, taught) for each in logits])
        return losses.mean(), accuracy(logits.sum(dim=0), targets)

    def draw() -> tuple[Rows, np.ndarray]:
        return examples.draw(settings.batch, rng)

    return fit(examples.kind, encoder, draw, score, validation, settings)


def fit(
    name: str,
    module: nn.Module,
    draw: Callable[[], tuple[Rows, np.ndarray]],
    score: Callable[[Rows, np.ndarray], tuple[Tensor, Tensor]],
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
