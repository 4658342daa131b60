"""The track encoder, which both cameras share: one head for whether it flies, one for its class."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.encoders.camera.class_head import ClassHead
from skyfuse.pipeline.encoders.camera.objectness import Objectness
from skyfuse.pipeline.encoders.camera.training import fit_class_head, fit_objectness
from skyfuse.pipeline.encoders.common.fitting import Task
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.sensors.video.records import SUBJECTS


class Encoder(nn.Module):
    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        self.objectness, self.classes = Objectness(), ClassHead(len(flying))
        # What the backbone takes a track for starts as a vote for the class of that name.
        named = [[float(name == subject) for subject in SUBJECTS] for name in flying]
        self.classes.drawn_vote.weight.data = torch.tensor(named)

    def forward(self, **track: Tensor) -> Tensor:
        flies, (description, _, together) = self.objectness(track), self.classes(track)
        return torch.cat([description * flies.sigmoid(), flies + together.log_softmax(1)], dim=1)

    def fit(self, task: Task) -> list[Progress]:
        return [*fit_objectness(self.objectness, task), *fit_class_head(self.classes, task)]
