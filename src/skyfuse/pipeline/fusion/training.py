"""The Transformer learns from events, whose tokens come from encoders that stay fixed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from skyfuse.pipeline.corpus.corpus import DECLARED, SIMULATED
from skyfuse.pipeline.corpus.store import ROWS, Store
from skyfuse.pipeline.corpus.tokens import MOST_TRACKS, Tokens
from skyfuse.pipeline.fusion.network import Fusion
from skyfuse.pipeline.learning.device import tensor
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.learning.loop import Progress, accuracy, run_steps
from skyfuse.pipeline.params import TrainSettings
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Kind

RESTRAINT = {"track": 20.0, "sound": 0.04, "radar": 0.04}
"""The penalty on revising a token's evidence, which on new scenes is worth more than it seems.

Events hold few streets and no snow, so unrestrained it would undo the detector's caution."""
WEIGHTS = {BACKGROUND: 2.5, DRONE: 2.0}
"""Events are balanced, but real skies are mostly empty, and a drone is the worst thing to miss."""
MOMENTS_OF_DECLARED = 10


class Moment(NamedTuple):
    """One window of an event."""

    tokens: Tensor
    sensors: Tensor
    """Each token's index in SENSORS."""
    label: str


def fit_fusion(
    fusion: Fusion,
    moments: list[Moment],
    order: list[str],
    settings: TrainSettings,
    rng: np.random.Generator,
) -> list[Progress]:
    if not moments or not settings.steps.fusion:
        return []
    restraints = tensor([RESTRAINT[KINDS[sensor]] for sensor in SENSORS])
    weights = tensor([WEIGHTS.get(name, 1.0) for name in order])

    def score() -> tuple[Tensor, Tensor]:
        batch = [moments[index] for index in rng.integers(len(moments), size=settings.batch)]
        tokens = pad_sequence([each.tokens for each in batch], batch_first=True)
        sensors = pad_sequence([each.sensors for each in batch], True, padding_value=-1)
        targets, present = tensor([order.index(each.label) for each in batch]), sensors >= 0
        log_odds, evidence = fusion(tokens, sensors)
        logits = pad(log_odds, (1, 0))
        revisions = (evidence - tokens[..., WIDTH:]).square().mean(dim=2) * restraints[sensors]
        # Not smoothed: sensors that agree should be allowed to be sure.
        loss = torch.nn.functional.cross_entropy(logits, targets, weights)
        return loss + (revisions * present).sum() / present.sum(), accuracy(logits, targets)

    return run_steps("fusion", fusion, settings.steps.fusion, settings.learning_rate / 4, score)


def draw_moments(
    members: pd.DataFrame, encoded: Mapping[Kind, tuple[Store, Tokens]], rng: np.random.Generator
) -> list[Moment]:
    """One window of each composed event, and several of each declared one."""
    labels, spans = {}, {}
    for kind, (store, _) in encoded.items():
        labels[kind] = store.table(ROWS).set_index("row").label.fillna("unclear").to_dict()
        spans[kind] = store.windows[["row", "rows"]].to_numpy()
    events: dict[int, list] = {}
    for member in members.itertuples():
        if encoded[KINDS[member.sensor]][1].learnt:
            events.setdefault(member.event, []).append(member)

    moments = []
    for event in events.values():
        declared = event[0].kind == DECLARED
        places = [encoded[KINDS[m.sensor]][0].windows_of(m.recording, m.view) for m in event]
        for _ in range(MOMENTS_OF_DECLARED if declared else 1):
            now = rng.integers(max(map(len, places))) if declared else None
            tokens, sensors, shown = [], [], set()
            for member, own in zip(event, places, strict=True):
                kind, known = KINDS[member.sensor], encoded[KINDS[member.sensor]][1]
                if member.recording == SIMULATED:
                    tokens.append(rng.choice(known.quiet, 1))
                elif now is None or now < len(own):
                    first, count = spans[kind][rng.choice(own) if now is None else own[now]]
                    numbers = first + np.arange(min(count, MOST_TRACKS))
                    tokens.append(known.of(numbers))
                    shown |= {labels[kind][number] for number in numbers}
                else:
                    continue
                sensors += [SENSORS.index(member.sensor)] * len(tokens[-1])
            # A window in which the target was not found must not teach that clutter is one.
            label = event[0].label if event[0].label in shown else BACKGROUND
            if sensors and (label != BACKGROUND or shown <= {BACKGROUND}):
                moments.append(Moment(tensor(np.vstack(tokens)), tensor(sensors), label))
    return moments
