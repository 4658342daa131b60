"""The sound encoder. No part of it knows a pitch, so a toy and a heavy drone can look alike."""

import numpy as np
import torch
from torch import Tensor, nn

from skyfuse.pipeline.encoders.audio.measures import MEASURES, SoundMeasures, smoothing
from skyfuse.pipeline.learning.layers import WIDTH, conv, dense
from skyfuse.sensors.sound.features import BINS, FRAMES, place_of

HARMONICS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10)
"""Of the rate at which blades pass. The halves tell a line from the noise beside it."""
PITCHES_HZ = np.geomspace(60, 1900, 192)


def _pooled(maps: Tensor) -> Tensor:
    """The best pitch counts, wherever it is."""
    return torch.cat([maps.mean(dim=2).amax(dim=2), maps.mean(dim=(2, 3))], dim=1)


class Timbre(nn.Module):
    """The spectrum's outline and its changes, which the other parts leave out. Alone it knows
    little, but a rumbling engine or a choir is no drone to it, however like their lines are."""

    bands: Tensor

    def __init__(self, flying: int) -> None:
        super().__init__()
        self.register_buffer("bands", smoothing(BINS, 64, 4), persistent=False)
        self.shapes = nn.Sequential(
            nn.Conv1d(64, 96, 3, bias=False), nn.BatchNorm1d(96), nn.ReLU(),
            nn.Conv1d(96, 96, 3, 2, bias=False), nn.BatchNorm1d(96), nn.ReLU(),
        )  # fmt: skip
        self.vote = nn.Sequential(nn.BatchNorm1d(192), dense(192, 64, 0.2), nn.Linear(64, flying))

    def forward(self, spectrogram: Tensor) -> Tensor:
        levels = (spectrogram.exp() @ self.bands).log().transpose(1, 2)
        shapes = self.shapes(levels - levels.mean(dim=(1, 2), keepdim=True))
        return self.vote(torch.cat([shapes.mean(dim=2), (shapes.var(dim=2) + 0.01).log() / 2], 1))


class Encoder(nn.Module):
    """Three parts add their votes: by the look of lines, by fixed measures, and by timbre."""

    coarse: Tensor
    fine: Tensor
    stack: Tensor

    def __init__(self, flying: list[str]) -> None:
        super().__init__()
        places = place_of(np.outer(PITCHES_HZ, HARMONICS)).astype(int).clip(max=BINS)
        self.register_buffer("stack", torch.from_numpy(places.ravel()), persistent=False)
        self.register_buffer("coarse", smoothing(BINS, 24, 12), persistent=False)
        self.register_buffer("fine", smoothing(24, BINS, 0.6), persistent=False)
        self.combs = nn.Sequential(
            conv(len(HARMONICS), 16, 2), conv(16, 32, 2), conv(32, 32, 2), conv(32, 48)
        )
        self.lines = nn.Sequential(
            nn.Conv2d(5, 16, (4, 3), (2, 1), 1, bias=False), nn.BatchNorm2d(16), nn.ReLU(),
            conv(16, 32, 2), conv(32, 32, 2), conv(32, 48),
        )  # fmt: skip
        self.measures = SoundMeasures()
        self.scale = nn.BatchNorm1d(MEASURES)
        self.weigh_measures = nn.Sequential(dense(MEASURES, 128, 0.15), dense(128, WIDTH // 2, 0.1))
        self.weigh_maps = dense(4 * 48, WIDTH // 2)
        self.timbre = Timbre(len(flying))
        self.measures_vote = nn.Linear(WIDTH // 2, len(flying))
        self.maps_vote = nn.Linear(WIDTH // 2, len(flying))

    def opinions(self, spectrogram: Tensor, envelopes: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The description, and each part's log odds against background."""
        # Without its smooth part, which is the microphone's and the weather's.
        smooth = spectrogram @ self.coarse @ self.fine
        lines = (spectrogram - smooth).clamp(min=-3)
        swell = (smooth - smooth.mean(dim=1, keepdim=True)).clamp(-4, 4) / 2
        # Combs are slow, so pairs of frames do for them.
        combs = nn.functional.pad((lines[:, ::2] + lines[:, 1::2]) / 2, (0, 1))
        combs = (
            combs.flatten(0, 1)
            .index_select(1, self.stack)
            .view(-1, FRAMES // 2, len(PITCHES_HZ), len(HARMONICS))
            .permute(0, 3, 1, 2)
        )
        # Four bins to a step, as channels: a first layer of one channel would be slow.
        steps = torch.cat([lines.view(-1, FRAMES, BINS // 4, 4), swell[..., ::4, None]], dim=3)
        steps = steps.permute(0, 3, 1, 2)
        maps = self.weigh_maps(
            torch.cat([_pooled(self.combs(combs)), _pooled(self.lines(steps))], dim=1)
        )
        measures = self.weigh_measures(self.scale(self.measures(spectrogram, lines, envelopes)))
        return torch.cat([maps, measures], dim=1), [
            self.maps_vote(maps),
            self.measures_vote(measures),
            self.timbre(spectrogram),
        ]

    def votes(self, spectrogram: Tensor, envelopes: Tensor) -> list[Tensor]:
        """Each must stand by itself in training."""
        return self.opinions(spectrogram, envelopes)[1]

    def forward(self, spectrogram: Tensor, envelopes: Tensor) -> Tensor:
        description, votes = self.opinions(spectrogram, envelopes)
        return torch.cat([description, torch.stack(votes).sum(dim=0)], dim=1)
