"""The first phase of training: each encoder learns from rows of its own kind."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from skyfuse.pipeline.networks.layers import WIDTH
from skyfuse.pipeline.networks.sound import SoundEncoder
from skyfuse.pipeline.networks.track import TrackEncoder
from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.training.examples import Examples
from skyfuse.pipeline.training.loop import Progress, accuracy, cross_entropy, fit, tensors
from skyfuse.pipeline.training.track_examples import TrackExamples
from skyfuse.pipeline.training.tracks import fit_detector, fit_namer
from skyfuse.sensors.rows import Rows


def fit_encoder(
    encoder: nn.Module,
    examples: Examples,
    validation: Examples | None,
    order: list[str],
    settings: TrainSettings,
    rng: np.random.Generator,
) -> list[Progress]:
    """`order` lists background and then the flying classes, as the network has them."""
    if isinstance(encoder, TrackEncoder):
        assert isinstance(examples, TrackExamples) and isinstance(validation, TrackExamples | None)
        return [
            *fit_detector(encoder.detector, examples, validation, settings, rng),
            *fit_namer(encoder.namer, examples, validation, order[1:], settings, rng),
        ]
    taught = torch.tensor([name in examples.labels for name in order])

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, float]:
        targets = torch.tensor([order.index(label) for label in labels])
        if isinstance(encoder, SoundEncoder):
            _, votes = encoder.opinions(**tensors(rows))
        else:
            votes = [encoder(**tensors(rows))[:, WIDTH:]]
        logits = torch.stack([pad(each, (1, 0)) for each in votes])
        losses = torch.stack([cross_entropy(each, targets, taught) for each in logits])
        return losses.mean(), accuracy(logits.sum(dim=0), targets)

    def draw() -> tuple[Rows, np.ndarray]:
        return examples.draw(settings.batch, rng)

    return fit(examples.kind, encoder, draw, score, validation, settings)
