"""The causal Transformer. It says for each token of a sky what it is.

It treats all classes alike: it learns how far to believe a token, and which others speak of the
same thing. Given the classes by name, it learns which of them the encoders confuse at its few
training sites, and then makes that mistake in reverse.
"""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from skyfuse.engine import tokens as columns
from skyfuse.engine.odds import DOUBT
from skyfuse.engine.tokens import ADDRESS, CONTEXT_S, SOURCE, TIME, TRACK
from skyfuse.pipeline.learning.layers import NEVER

WIDTH, LAYERS = 60, 2
HEADS = ("time", "time", "neighbours", "sensors", "verifier")
"""What each attends over: the token's own track, its source's others, the other sources, and what
the verifier says of its track."""
UNSEEN = -1e4
_NOTHING = (UNSEEN / 2, 0, 0, 0, UNSEEN / 2)
"""The middle heads may attend to nothing, and so can tell one token from many. The others do so
only where there is nothing."""
BELIEVED = (-12.0, 4.5)
"""The bounds on log odds. Higher ones are too rare to learn from, and might come out as less."""
RECENT_S = 4.5
"""Of other tracks, only the latest tokens are attended to. They have summed up their own past."""


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.merge = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.fading, self.liking = nn.Linear(WIDTH, len(HEADS)), nn.Linear(WIDTH, len(HEADS))
        self.agreement = nn.Linear(len(HEADS), WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(
        self, x: Tensor, every: Tensor, bias: Tensor, late_s: Tensor, alike: Tensor
    ) -> list[Tensor]:
        """`x` attends to `every`. Also returns the attention [scenes, heads, new, every]."""

        def by_head(values: Tensor) -> Tensor:
            return values.reshape(len(x), -1, len(HEADS), WIDTH // len(HEADS)).transpose(1, 2)

        new, every = self.norm(x), self.norm(every)
        query = by_head(self.query(new)) * (WIDTH // len(HEADS)) ** -0.5
        fading = softplus(self.fading(new) - 2).transpose(1, 2)[..., None]
        affinity = query @ by_head(self.key(every)).transpose(2, 3) + bias - fading * late_s
        affinity = affinity + self.liking(new).transpose(1, 2)[..., None] * alike
        nothing = torch.zeros_like(fading) + x.new_tensor(_NOTHING)[:, None, None]
        attention = torch.cat([affinity, nothing], dim=3).softmax(dim=3)[..., :-1]
        found = (attention @ by_head(self.value(every))).transpose(1, 2).flatten(2)
        x = x + self.merge(found) + self.agreement((attention * alike).sum(dim=3).transpose(1, 2))
        return [x + self.think(x), attention]


class WeighLook(nn.Module):
    """Turns the verifier's answer into evidence, by its track's size and whether it is in colour.

    A surer answer never counts for less. In thermal a small glow is no target to the verifier, so
    its yes and its no are weighed apart.
    """

    def __init__(self) -> None:
        super().__init__()
        self.gains = nn.Linear(4, 4)
        nn.init.zeros_(self.gains.weight)
        nn.init.zeros_(self.gains.bias)

    def forward(self, flies: Tensor, shares: Tensor, measures: Tensor) -> Tensor:
        size = measures[..., columns.SIZE].amax(dim=-1, keepdim=True).clamp(3, 5) - 4
        colour = measures[..., columns.IN_COLOUR, None]
        # Steeper, so that so few weights keep pace with all the others.
        gains = 3 * self.gains(torch.cat([size, colour, size * colour, 1 - colour], dim=-1))
        yes, no, naming = softplus(gains[..., :3]).split(1, dim=-1)
        flies = flies.clamp(BELIEVED[0], -BELIEVED[0]) - gains[..., 3:]
        named = (naming * flies.sigmoid() * shares.clamp(min=BELIEVED[0])).log_softmax(dim=-1)
        return torch.cat([yes * flies.relu() - no * (-flies).relu(), named], dim=-1)


class Fusion(nn.Module):
    def __init__(self, flying: int, attends: Collection[str] = HEADS) -> None:
        super().__init__()
        self.flying, self.attends = flying, attends
        self.state = ADDRESS + 2 + flying + LAYERS * WIDTH
        inputs = self._inputs(torch.zeros(1, 1 + flying), torch.zeros(1, columns.MEASURES))
        self.read = nn.Sequential(
            nn.Linear(inputs.shape[1], WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
        )
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.revise = nn.Linear(WIDTH, 6)
        self.weigh_look = WeighLook()
        # Untrained, it gives a mean of each track's own evidence.
        nn.init.zeros_(self.revise.weight)
        nn.init.zeros_(self.revise.bias)

    def forward(self, tokens: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        """Of one sky: the new tokens' log odds against background, and their states."""
        log_odds, states = self.in_batches(tokens[None], past[None])
        return log_odds[0], states[0]

    def in_batches(self, tokens: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        address, log_odds, measures = tokens.split([ADDRESS, self.flying, columns.MEASURES], dim=2)
        flies, shares = log_odds.logsumexp(dim=2, keepdim=True), log_odds.log_softmax(dim=2)
        evidence = torch.cat([flies, shares], dim=2).clamp(*BELIEVED)
        is_look = 1 - measures[..., columns.KIND].sum(dim=2, keepdim=True)
        evidence = torch.where(is_look > 0, self.weigh_look(flies, shares, measures), evidence)
        states = [address := torch.cat([address, is_look], dim=2), evidence]
        earlier = past.split([ADDRESS + 1, 1 + self.flying, *[WIDTH] * LAYERS], dim=2)
        every = torch.cat([earlier[1], evidence], dim=1)
        relations = self._relations(address, torch.cat([earlier[0], address], dim=1), every[..., 0])
        # Whether two tokens name the same class, from -1 to 1.
        alike = 2 * evidence[..., 1:].exp() @ every[..., 1:].exp().transpose(1, 2) - 1
        x = self.read(self._inputs(evidence, measures))
        for block, before in zip(self.blocks, earlier[2:], strict=True):
            states.append(x)
            x, attention = block(x, torch.cat([before, x], dim=1), *relations, alike[:, None])
        # The last heads also pool the encoders' own evidence, and each is believed so far.
        more, gains = self.revise(x).split([1, 5], dim=2)
        gains = (gains + gains.new_tensor([0, 0, -3, -2, 0])).exp()
        revised = gains[..., :1] * (attention[:, 0] @ every[..., :1]) + more
        revised = revised + attention[:, -1] @ every[..., :1]
        # An encoder that had nothing to learn from is not overruled.
        flies = torch.where(log_odds[..., :1] == NEVER, flies, revised)
        votes = attention[:, 1:] @ (every[:, None, :, 1:].exp() + DOUBT).log()
        shares = (gains[..., 1:].transpose(1, 2)[..., None] * votes).sum(dim=1)
        return flies + shares.log_softmax(dim=2), torch.cat(states, dim=2)

    def _relations(self, new: Tensor, every: Tensor, flies: Tensor) -> tuple[Tensor, Tensor]:
        late_s = new[..., TIME, None] - every[:, None, :, TIME]
        source, track = (new[..., at, None] == every[:, None, :, at] for at in (SOURCE, TRACK))
        recent = (late_s > -0.01) & (late_s < RECENT_S)
        allowed = {
            "time": source & track & (late_s > -0.01) & (late_s < CONTEXT_S - 0.01),
            "neighbours": source & ~track & recent,
            "sensors": ~source & recent,
        }
        for name in allowed.keys() - self.attends:  # A token still reads itself.
            allowed[name] = allowed[name] & track & source & (late_s.abs() < 0.01)
        is_look = every[:, None, :, ADDRESS] > 0
        allowed = {name: each & ~is_look for name, each in allowed.items()}
        # An answer is repeated in each window for as long as it holds.
        allowed["verifier"] = source & track & (late_s.abs() < 0.01) & is_look
        # Plain clutter is no one's neighbour, however much of it there is.
        heed = logsigmoid(flies + 2)[:, None]
        biases = [
            torch.where(allowed[name], 0.0 if name in ("time", "verifier") else heed, UNSEEN)
            for name in HEADS
        ]
        return torch.stack(biases, dim=1), late_s[:, None].clamp(0, CONTEXT_S)

    def _inputs(self, evidence: Tensor, measures: Tensor) -> Tensor:
        age = measures[..., columns.AGE, None].clamp(max=1.5 * CONTEXT_S) / CONTEXT_S
        travel = torch.tanh(measures[..., columns.TRAVEL, None] * evidence.new_tensor([1, 0.1]))
        speed = measures[..., columns.VELOCITY].square().sum(dim=-1, keepdim=True).sqrt()
        flies, shares = evidence[..., :1], evidence[..., 1:]
        doubt = -(shares.exp() * shares).sum(dim=-1, keepdim=True)
        found = [flies / 4, flies.sigmoid(), doubt, shares.amax(dim=-1, keepdim=True).exp()]
        found += [measures[..., columns.KIND], age, travel, torch.log1p(speed)]
        found += [measures[..., own] / 3 for own in (columns.SIZE, columns.EVIDENCE)]
        return torch.cat([*found, measures[..., columns.NEIGHBOURS] / 2], dim=-1)
