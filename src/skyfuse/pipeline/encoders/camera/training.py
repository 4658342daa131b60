"""Trains the track encoder: its detector on all tracks, and its namer on the flyers."""

from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from skyfuse.pipeline.encoders.camera.detector import Detector
from skyfuse.pipeline.encoders.camera.examples import TrackExamples
from skyfuse.pipeline.encoders.camera.namer import Namer
from skyfuse.pipeline.encoders.common.fitting import Task, fit
from skyfuse.pipeline.learning.device import tensor, tensors
from skyfuse.pipeline.learning.loop import Progress, accuracy, cross_entropy
from skyfuse.sensors.common.rows import Rows
from skyfuse.vocabulary import BACKGROUND

LARGER_BATCH = 3
"""The detector reads no crops, so its rows cost little."""


def fit_detector(detector: Detector, task: Task) -> list[Progress]:
    """Three times, it turns to the clutter that it has not yet learnt to pass over."""
    tracks, validation, _, settings, rng = task
    assert isinstance(tracks, TrackExamples)
    examples, steps = tracks.without_crops(), count()
    turns = [settings.steps.detector * part // 5 for part in (1, 2, 3)]

    @torch.no_grad()
    def chances(rows: Rows) -> np.ndarray:
        return detector.votes(tensors(rows)).mean(dim=1).sigmoid().cpu().numpy()

    def draw() -> tuple[Rows, np.ndarray]:
        if next(steps) in turns:
            detector.eval()
            examples.favour_clutter(chances)
            detector.train()
        return examples.draw(LARGER_BATCH * settings.batch, rng)

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, Tensor]:
        votes, flies = detector.votes(tensors(rows)), tensor(labels != BACKGROUND)
        wanted = flies.float().clamp(0.001, 0.995)[:, None].expand_as(votes)
        right = (votes.mean(dim=1) > 0) == flies
        return binary_cross_entropy_with_logits(votes, wanted), right.float().mean()

    return fit("detector", detector, draw, score, validation, settings)


def fit_namer(namer: Namer, task: Task) -> list[Progress]:
    examples, validation, (_, *flying), settings, rng = task
    assert isinstance(examples, TrackExamples) and isinstance(validation, TrackExamples | None)
    if not (flyers := examples.flyers()):
        return []
    taught = tensor([name in flyers.labels for name in flying])
    for weights in () if settings.motion else namer.motion[-1].parameters():
        weights.requires_grad_(False).zero_()

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, Tensor]:
        targets = tensor([flying.index(label) for label in labels])
        _, votes, together = namer(tensors(rows))
        # Each vote must stand by itself, or the easiest one would be all that is learnt.
        losses = [cross_entropy(v, targets, taught) for v in (*votes.unbind(1), together)]
        return torch.stack(losses).mean(), accuracy(together, targets)

    held = validation and validation.flyers()
    return fit("track", namer, lambda: flyers.draw(settings.batch, rng), score, held, settings)
