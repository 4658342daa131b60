"""Trains the track encoder: objectness on all tracks, and classes on the targets."""

from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from skyfuse.pipeline.encoders.camera.class_head import ClassHead
from skyfuse.pipeline.encoders.camera.examples import TrackExamples
from skyfuse.pipeline.encoders.camera.objectness import Objectness
from skyfuse.pipeline.encoders.common.fitting import Task, fit
from skyfuse.pipeline.learning.device import tensor, tensors
from skyfuse.pipeline.learning.loop import Progress, accuracy, cross_entropy
from skyfuse.sensors.common.rows import Rows
from skyfuse.vocabulary import BACKGROUND

LARGER_BATCH = 3
"""Objectness reads no crops, so its rows cost little."""


def fit_objectness(head: Objectness, task: Task) -> list[Progress]:
    """Three times, it turns to the clutter that it has not yet learnt to pass over."""
    tracks, validation, _, settings, rng = task
    assert isinstance(tracks, TrackExamples)
    examples, steps = tracks.without_crops(), count()
    turns = [settings.steps.objectness * part // 5 for part in (1, 2, 3)]

    @torch.no_grad()
    def chances(rows: Rows) -> np.ndarray:
        return head.votes(tensors(rows)).mean(dim=1).sigmoid().cpu().numpy()

    def draw() -> tuple[Rows, np.ndarray]:
        if next(steps) in turns:
            head.eval()
            examples.favour_clutter(chances)
            head.train()
        return examples.draw(LARGER_BATCH * settings.batch, rng)

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, Tensor]:
        votes, flies = head.votes(tensors(rows)), tensor(labels != BACKGROUND)
        wanted = flies.float().clamp(0.001, 0.995)[:, None].expand_as(votes)
        right = (votes.mean(dim=1) > 0) == flies
        return binary_cross_entropy_with_logits(votes, wanted), right.float().mean()

    return fit("objectness", head, draw, score, validation, settings)


def fit_class_head(head: ClassHead, task: Task) -> list[Progress]:
    examples, validation, (_, *flying), settings, rng = task
    assert isinstance(examples, TrackExamples) and isinstance(validation, TrackExamples | None)
    if not (targets := examples.targets()):
        return []
    taught = tensor([name in targets.labels for name in flying])
    for weights in () if settings.motion else head.motion[-1].parameters():
        weights.requires_grad_(False).zero_()

    def score(rows: Rows, labels: np.ndarray) -> tuple[Tensor, Tensor]:
        targets = tensor([flying.index(label) for label in labels])
        _, votes, together = head(tensors(rows))
        # A drawn target moves only as we guess that its class does.
        real = tensor(np.flatnonzero(rows.arrays()["track"] >= 0))
        flicker, motion, shape = votes.unbind(1)
        by_motion = cross_entropy(motion[real], targets[real], taught)
        # Each vote must stand by itself, or the easiest one would be all that is learnt.
        losses = [cross_entropy(v, targets, taught) for v in (flicker, shape, together)]
        return torch.stack([*losses, by_motion]).mean(), accuracy(together, targets)

    held = validation and validation.targets()
    return fit("track", head, lambda: targets.draw(settings.batch, rng), score, held, settings)
