"""The track encoder, which both cameras share: one head for whether it flies, one for its class."""

import torch
from torch import Tensor, nn

from skyfuse.pipeline.encoders.camera.detector import Detector
from skyfuse.pipeline.encoders.camera.namer import Namer
from skyfuse.pipeline.encoders.camera.training import fit_detector, fit_namer
from skyfuse.pipeline.encoders.common.fitting import Task
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.sensors.video.records import SUBJECTS


class Encoder(nn.Module):
    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        self.detector, self.namer = Detector(), Namer(len(flying))
        # What the backbone takes a track for starts as a vote for the class of that name.
        named = [[float(name == subject) for subject in SUBJECTS] for name in flying]
        self.namer.drawn_vote.weight.data = torch.tensor(named)

    def forward(self, **track: Tensor) -> Tensor:
        flies, (description, _, together) = self.detector(track), self.namer(track)
        return torch.cat([description * flies.sigmoid(), flies + together.log_softmax(1)], dim=1)

    def fit(self, task: Task) -> list[Progress]:
        return [*fit_detector(self.detector, task), *fit_namer(self.namer, task)]
