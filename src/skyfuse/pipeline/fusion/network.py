"""The multimodal Transformer: it attends over the tokens of all sensors in a window."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from skyfuse.pipeline.learning.layers import NEVER, WIDTH
from skyfuse.sensors.front_ends import INPUTS, KINDS
from skyfuse.vocabulary import SENSORS

HEADS = 4


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        heads = self.project(x).view(-1, x.shape[1], 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        query, key, value = heads.split(HEADS, dim=1)  # [windows, heads, tokens, width / heads]
        affinity = query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5
        attention = affinity.masked_fill(~present[:, None, None], -1e4).softmax(dim=-1)
        x = x + self.merge((attention @ value).transpose(1, 2).reshape(-1, x.shape[1], WIDTH))
        return x + self.think(x)


class Fusion(nn.Module):
    def __init__(self, flying: int) -> None:
        super().__init__()
        self.read = nn.Linear(WIDTH, WIDTH)
        self.weigh = nn.Linear(flying, WIDTH, bias=False)
        self.sensor = nn.Linear(len(INPUTS), WIDTH, bias=False)
        self.blocks = nn.ModuleList([Block(), Block()])
        self.revise = nn.Linear(WIDTH, flying)
        # Untrained, it leaves each token's own evidence as it is.
        nn.init.zeros_(self.revise.weight)
        nn.init.zeros_(self.revise.bias)

    def forward(self, tokens: Tensor, sensors: Tensor) -> tuple[Tensor, Tensor]:
        """Log odds against background: of each window, and of each token after attention.

        `sensors` [windows, tokens] holds each token's index in SENSORS, or -1 for padding.
        """
        description, evidence = tokens[..., :WIDTH], tokens[..., WIDTH:]
        belongs = sensors[..., None] == torch.arange(len(SENSORS), device=sensors.device)
        x = self.read(description) + self.weigh(torch.tanh(evidence / 4))
        # Both cameras are one to it, so that nothing hangs on telling them apart.
        kinds = [[float(KINDS[each] == kind) for kind in INPUTS] for each in SENSORS]
        x = x + self.sensor(belongs.float() @ torch.tensor(kinds, device=x.device))
        for block in self.blocks:
            x = block(x, sensors >= 0)
        evidence = evidence + self.revise(x)

        # A camera is as sure as its surest track: sixty doubtful ones do not make a target.
        # What it is, all say together, each by how sure it is that it flies.
        odds = evidence.clamp(NEVER, -NEVER).exp()
        flying = odds.sum(dim=2, keepdim=True)
        surest = (belongs * flying).amax(dim=1)[..., None]
        says = odds / flying * (flying / (1 + flying)).clamp(min=1e-3) ** 4
        shares = belongs.float().transpose(1, 2) @ says
        by_sensor = (surest * shares / (shares.sum(dim=2, keepdim=True) + 1e-15) + 1e-13).log()
        # Sensors are independent witnesses, of which at least one has noticed the target:
        # odds = product of (1 + a sensor's odds) - 1. One that notices nothing changes nothing.
        total = softplus(by_sensor).sum(dim=1)
        exact = total + torch.log(1 - torch.exp(-total.clamp(min=1e-3)))
        return torch.where(total > 1e-3, exact, (total + 1e-13).log()), evidence
