"""The objectness head says whether a track flies at all.

Three voters each learn that from other evidence, and then vote. One network with all of it learns
its training sites instead, and is surest where it has never been.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from skyfuse.pipeline.encoders.camera.motion import STATISTICS, motion_statistics
from skyfuse.sensors.video.records import GENERAL, SHAPE, SUBJECTS

SAY = (-7.0, 4.0)
"""The bounds on one voter's log odds, so that none can overrule the other two."""
_CLARITY, _DRAWN, _NARROW = 16, 2 * len(SUBJECTS), 24


def _narrowing(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm1d(inputs), nn.Linear(inputs, _NARROW), nn.ReLU())


def _voter(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1))


class Objectness(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.clarity, self.drawn = nn.BatchNorm1d(_CLARITY), nn.BatchNorm1d(_DRAWN)
        self.motion = nn.BatchNorm1d(STATISTICS)
        self.shape, self.likeness, self.setting = map(_narrowing, (SHAPE, GENERAL, GENERAL))
        widths = _DRAWN + _NARROW, 2 * _NARROW, _DRAWN + STATISTICS
        self.voters = nn.ModuleList(_voter(_CLARITY + width) for width in widths)

    def votes(self, track: Mapping[str, Tensor]) -> Tensor:
        """Log odds [rows, voters]: by shape, by its look among its surroundings, and by motion."""
        size, subject = track["size"], track["subject"].log_softmax(dim=1)
        clarity = self.clarity(torch.cat([track["evidence"], track["neighbours"][:, :-1], size], 1))
        drawn = self.drawn(torch.cat([subject, subject.exp()], dim=1))
        grounds = (
            [drawn, self.shape(track["shape"])],
            [self.likeness(track["likeness"]), self.setting(track["setting"])],
            [drawn, self.motion(motion_statistics(track["series"], size, track["history"]))],
        )
        both = zip(self.voters, grounds, strict=True)
        return torch.cat([voter(torch.cat([clarity, *own], dim=1)) for voter, own in both], dim=1)

    def forward(self, track: Mapping[str, Tensor]) -> Tensor:
        """Log odds [rows, 1] against clutter."""
        return self.votes(track).clamp(*SAY).mean(dim=1, keepdim=True)
