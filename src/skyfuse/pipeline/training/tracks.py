"""Trains the track encoder: its detector on all tracks, and its namer on the flyers."""

from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from skyfuse.pipeline.networks.detector import Detector
from skyfuse.pipeline.networks.track import Namer
from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.training.loop import Progress, accuracy, cross_entropy, fit, tensors
from skyfuse.pipeline.training.track_examples import TrackExamples
from skyfuse.sensors.rows import Rows
from skyfuse.vocabulary import BACKGROUND

LARGER_BATCH = 3
"""The detector reads no crops, so its rows cost little."""


def fit_detector(
    detector: Detector,
    examples: TrackExamples,
    validation: TrackExamples | None,
    settings: TrainSettings,
    rng: np.random.Generator,
) -> list[Progress]:
    """Three times, it turns to the clutter that it has not yet learnt to pass over."""
    examples, steps = examples.without_crops(), count()
    turns = [settings.steps.detector * part // 5 for part in (1, 2, 3)]

    @torch.no_grad()
    def chances(rows: Rows) -> np.ndarray:
        return detector.votes(tensors(rows)).mean(dim=1).sigmoid().numpy()

    def draw() -> tuple[Rows, np.ndarray]:
        if next(steps) in turns:
            detector.eval()
            examples.favour_clutter(chances)
            detector.train()
        return examples.draw(LARGER_BATCH * settings.batch, rng)

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, float]:
        votes, flies = detector.votes(tensors(rows)), torch.from_numpy(labels != BACKGROUND)
        wanted = flies.float().clamp(0.001, 0.995)[:, None].expand_as(votes)
        right = (votes.mean(dim=1) > 0) == flies
        return binary_cross_entropy_with_logits(votes, wanted), right.float().mean().item()

    return fit("detector", detector, draw, score, validation, settings)


def fit_namer(
    namer: Namer,
    examples: TrackExamples,
    validation: TrackExamples | None,
    flying: list[str],
    settings: TrainSettings,
    rng: np.random.Generator,
) -> list[Progress]:
    if not (flyers := examples.flyers()):
        return []
    taught = torch.tensor([name in flyers.labels for name in flying])
    for weights in () if settings.motion else namer.motion[-1].parameters():
        weights.requires_grad_(False).zero_()

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, float]:
        targets = torch.tensor([flying.index(label) for label in labels])
        _, votes, together = namer(tensors(rows))
        # Each vote must stand by itself, or the easiest one would be all that is learnt.
        losses = [cross_entropy(v, targets, taught) for v in (*votes.unbind(1), together)]
        return torch.stack(losses).mean(), accuracy(together, targets)

    held = validation and validation.flyers()
    return fit("track", namer, lambda: flyers.draw(settings.batch, rng), score, held, settings)
