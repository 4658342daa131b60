"""The first phase of training: each encoder learns from rows of its own kind."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from skyfuse.pipeline.networks.layers import WIDTH
from skyfuse.pipeline.networks.track import TrackEncoder
from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.training.examples import Examples
from skyfuse.pipeline.training.loop import Progress, cross_entropy, run_steps, tensors
from skyfuse.sensors.rows import Rows

VALIDATION_ROWS = 128


def fit_encoder(
    encoder: nn.Module,
    examples: Examples,
    validation: Examples | None,
    order: list[str],
    settings: TrainSettings,
    rng: np.random.Generator,
) -> list[Progress]:
    """`order` lists background and then the flying classes, as the network has them."""
    taught = torch.tensor([name in examples.labels for name in order])
    fine_tuning = settings.start_from is not None

    if isinstance(encoder, TrackEncoder) and not settings.motion:
        for weights in encoder.motion[-1].parameters():
            weights.requires_grad_(False).zero_()

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, float]:
        targets = torch.tensor([order.index(label) for label in labels])
        # A site without birds is no evidence that birds look different there.
        ignored = -1e4 * ~taught * fine_tuning
        if isinstance(encoder, TrackEncoder):
            return _score_tracks(encoder, rows, targets, taught, ignored[1:])
        logits = pad(encoder(**tensors(rows))[:, WIDTH:], (1, 0)) + ignored
        return cross_entropy(logits, targets, taught), _accuracy(logits, targets)

    # Its own generator, so that whether there is validation changes nothing in training.
    held = validation.draw(VALIDATION_ROWS, np.random.default_rng(0)) if validation else None
    return run_steps(
        examples.kind,
        encoder,
        getattr(settings.steps, examples.kind),
        settings.learning_rate,
        lambda: score(*examples.draw(settings.batch, rng)),
        (lambda: score(*held)) if held else None,
        keep_statistics=fine_tuning,
    )


def _score_tracks(
    encoder: TrackEncoder, rows: Rows, targets: Tensor, taught: Tensor, ignored: Tensor
) -> tuple[Tensor, float]:
    _, flies, by_shape, by_motion = encoder.opinions(**tensors(rows))
    is_target = targets > 0
    loss = binary_cross_entropy_with_logits(flies[:, 0], is_target.float().clamp(0.001, 0.995))
    # Each vote must stand by itself, or the easier one would be all that is learnt.
    for votes, weight in ((by_shape, 0.5), (by_motion, 0.5), (by_shape + by_motion, 0.5)):
        loss += weight * cross_entropy(
            votes[is_target] + ignored, targets[is_target] - 1, taught[1:]
        )
    logits = pad(flies + (by_shape + by_motion).log_softmax(dim=1), (1, 0))
    return loss, _accuracy(logits, targets)


def _accuracy(logits: Tensor, targets: Tensor) -> float:
    return (logits.argmax(dim=1) == targets).float().mean().item()
