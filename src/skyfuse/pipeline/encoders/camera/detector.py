"""Says whether a track flies at all.

Three judges each learn that from other evidence, and then vote. One network with all of it learns
its training sites instead, and is surest where it has never been.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from skyfuse.pipeline.encoders.camera.motion import STATISTICS, motion_statistics
from skyfuse.sensors.video.records import GENERAL, SHAPE, SUBJECTS

SAY = (-7.0, 4.0)
"""The bounds on one judge's log odds, so that none can overrule the other two."""
CROWDING, USUAL_TRACKS = 0.5, 4
"""Of sixty tracks in a street, one looks like a flyer by chance, so each needs more evidence."""
SWIRLING, ONE_COURSE, FAST = 3.5, 0.75, 5.0
"""So does each of several that dart about with no common course, as moths do at a lamp."""
BENEFIT, BOLDNESS = 0.7, 1.6
"""Judges that agree are surer than their mean."""
_CLARITY, _DRAWN, _NARROW = 16, 2 * len(SUBJECTS), 24


def _narrowing(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm1d(inputs), nn.Linear(inputs, _NARROW), nn.ReLU())


def _judge(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1))


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.clarity, self.drawn = nn.BatchNorm1d(_CLARITY), nn.BatchNorm1d(_DRAWN)
        self.motion = nn.BatchNorm1d(STATISTICS)
        self.shape, self.likeness, self.setting = map(_narrowing, (SHAPE, GENERAL, GENERAL))
        widths = _DRAWN + _NARROW, 2 * _NARROW, _DRAWN + STATISTICS
        self.judges = nn.ModuleList(_judge(_CLARITY + width) for width in widths)

    def votes(self, track: Mapping[str, Tensor]) -> Tensor:
        """Log odds [rows, judges]: by shape, by its look among its surroundings, and by motion."""
        size, subject = track["size"], track["subject"].log_softmax(dim=1)
        clarity = self.clarity(torch.cat([track["evidence"], track["company"][:, :-1], size], 1))
        drawn = self.drawn(torch.cat([subject, subject.exp()], dim=1))
        grounds = (
            [drawn, self.shape(track["shape"])],
            [self.likeness(track["likeness"]), self.setting(track["setting"])],
            [drawn, self.motion(motion_statistics(track["series"], size, track["history"]))],
        )
        both = zip(self.judges, grounds, strict=True)
        return torch.cat([judge(torch.cat([clarity, *own], dim=1)) for judge, own in both], dim=1)

    def forward(self, track: Mapping[str, Tensor]) -> Tensor:
        """Log odds [rows, 1] against clutter."""
        peers, tracks = (2 * track["company"][:, :1]).exp() - 1, track["company"][:, -1:].exp()
        # A flock's own members are not so many chances.
        crowd = ((tracks - peers) / USUAL_TRACKS).clamp(min=1).log()
        mean = self.votes(track).clamp(*SAY).mean(dim=1, keepdim=True)
        speed = track["series"][..., :2].square().sum(dim=2).sqrt().mean(dim=1, keepdim=True)
        disorder = (1 - track["company"][:, 1:2] / ONE_COURSE).clamp(min=0)
        swirl = disorder * (peers / USUAL_TRACKS).clamp(max=1) * (speed / FAST).clamp(max=1)
        return BOLDNESS * (mean + BENEFIT - CROWDING * crowd - SWIRLING * swirl)
