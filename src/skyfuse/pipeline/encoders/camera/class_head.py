"""The class head says which class a track is, if it flies."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skyfuse.pipeline.encoders.camera.motion import STATISTICS, motion_statistics
from skyfuse.pipeline.learning.layers import WIDTH, conv, dense
from skyfuse.sensors.video.records import SHAPE, SUBJECTS


class Opinions(NamedTuple):
    description: Tensor
    votes: Tensor
    """[rows, voters, flying classes]"""
    together: Tensor


class ClassHead(nn.Module):
    """Flicker, motion and shape each vote for a class, and count as far as the picture allows.

    It never sees the setting, so a backdrop that came with one class has no way to vote for it.
    By daylight, a speck's shade votes with its motion: airplanes and drones gleam, unlike birds.
    """

    def __init__(self, flying: int) -> None:
        super().__init__()
        self.flicker = nn.Sequential(
            conv(2, 16, 2), conv(16, 32, 2), conv(32, 32), conv(32, 64, 2), conv(64, 96)
        )
        moves = STATISTICS + 3
        self.motion = nn.Sequential(nn.BatchNorm1d(moves), dense(moves, 96, 0), dense(96, 32))
        self.shape = dense(SHAPE + len(SUBJECTS), 64)
        self.flicker_vote = nn.Sequential(nn.Dropout(0.2), nn.Linear(96, flying))
        self.motion_vote = nn.Linear(32, flying)
        self.shape_vote = nn.Linear(64, flying)
        self.drawn_vote = nn.Linear(len(SUBJECTS), flying, bias=False)
        self.trust = nn.Sequential(
            nn.BatchNorm1d(12), dense(12, 16, 0), nn.Linear(16, 3), nn.Sigmoid()
        )

    def forward(self, track: Mapping[str, Tensor]) -> Opinions:
        crops, size, evidence = track["crops"], track["size"], track["evidence"]
        pairs = crops.flatten(0, 1)  # [rows x crops, 2 frames, height, width]
        pairs = torch.stack([pairs[:, 0], pairs[:, 1] - pairs[:, 0]], dim=1)
        pairs = pairs.contiguous(memory_format=torch.channels_last)
        flicker = self.flicker(pairs).mean(dim=(2, 3)).view(-1, crops.shape[1], 96).mean(dim=1)
        moves, pace = motion_statistics(track["series"], size, track["history"]), evidence[:, -1:]
        motion = self.motion(torch.cat([moves, pace, track["light"]], dim=1))
        subject = track["subject"].log_softmax(dim=1)
        outline = self.shape(torch.cat([track["shape"], subject / 2], dim=1))
        by_shape = self.shape_vote(outline) + self.drawn_vote(subject)
        votes = torch.stack([self.flicker_vote(flicker), self.motion_vote(motion), by_shape], dim=1)
        sureness = subject[:, :4].softmax(dim=1).amax(dim=1, keepdim=True)
        trust = self.trust(torch.cat([evidence, size, sureness], dim=1))
        # Learning what each is worth must not change what each says.
        together = (votes.detach() * trust[..., None]).sum(dim=1)
        return Opinions(torch.cat([outline[:, : WIDTH - 32], motion], dim=1), votes, together)
