"""The second phase of training: the Transformer learns from events, with the encoders fixed."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import pad

from skyfuse.engine.runtime import Tokens, pad_tokens
from skyfuse.pipeline.corpus.events import DECLARED, SIMULATED
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.networks.fusion import Network
from skyfuse.pipeline.networks.layers import WIDTH
from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.training.examples import Examples
from skyfuse.pipeline.training.loop import Progress, accuracy, run_steps, tensors
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Sensor

RESTRAINT = {"track": 20.0, "sound": 0.04, "radar": 0.04}
"""The penalty on revising a token's evidence, which on new scenes is worth more than it seems.

Events hold few streets and no snow, so unrestrained it would undo the detector's caution."""
WEIGHTS = {BACKGROUND: 2.5, DRONE: 2.0}
"""Events are balanced, but real skies are mostly empty, and a drone is the worst thing to miss."""
CHUNK = 64
MOST_TRACKS = 4
MOMENTS_OF_DECLARED = 10


class Moment(NamedTuple):
    """One window of an event: the numbers of each sensor's rows, and what they show."""

    rows: list[tuple[Sensor, np.ndarray]]
    label: str


def fit_fusion(
    network: Network,
    members: pd.DataFrame,
    inputs: Store,
    examples: dict[Kind, Examples],
    order: list[str],
    settings: TrainSettings,
    rng: np.random.Generator,
) -> list[Progress]:
    moments = _moments(members, inputs, examples, rng)
    if not moments or not settings.steps.fusion:
        return []
    windows = _encode(network, moments, examples, rng)
    targets = torch.tensor([order.index(moment.label) for moment in moments])

    restraints = torch.tensor([RESTRAINT[KINDS[sensor]] for sensor in SENSORS])
    weights = torch.tensor([WEIGHTS.get(name, 1.0) for name in order])

    def score() -> tuple[Tensor, float]:
        batch = rng.integers(len(windows), size=settings.batch)
        padded = pad_tokens([windows[index] for index in batch], WIDTH + len(order) - 1)
        tokens, sensors = map(torch.from_numpy, padded)
        log_odds, evidence = network.fusion(tokens, sensors)
        logits = pad(log_odds, (1, 0))
        revisions = (evidence - tokens[..., WIDTH:]).square().mean(dim=2) * restraints[sensors]
        # Not smoothed: sensors that agree should be allowed to be sure.
        loss = torch.nn.functional.cross_entropy(logits, targets[batch], weights)
        return loss + revisions[sensors >= 0].mean(), accuracy(logits, targets[batch])

    rate = settings.learning_rate / 4
    return run_steps("fusion", network.fusion, settings.steps.fusion, rate, score)


def _moments(
    members: pd.DataFrame, inputs: Store, examples: dict[Kind, Examples], rng: np.random.Generator
) -> list[Moment]:
    """One window of each composed event, and several of each declared one."""
    labels = {kind: each.rows.label.fillna("unclear").to_dict() for kind, each in examples.items()}
    first_rows, counts = inputs.windows.row.to_numpy(), inputs.windows.rows.to_numpy()
    events: dict[int, list] = {}
    for member in members.itertuples():
        if KINDS[member.sensor] in examples:
            events.setdefault(member.event, []).append(member)

    moments = []
    for event in events.values():
        declared = event[0].kind == DECLARED
        places = [inputs.windows_of(member.recording, member.view) for member in event]
        for _ in range(MOMENTS_OF_DECLARED if declared else 1):
            now = rng.integers(max(map(len, places))) if declared else None
            rows, shown = [], set()
            for member, own in zip(event, places, strict=True):
                kind = KINDS[member.sensor]
                if member.recording == SIMULATED:
                    rows.append((member.sensor, examples[kind].quiet(1, rng)))
                elif now is None or now < len(own):
                    window = rng.choice(own) if now is None else own[now]
                    numbers = first_rows[window] + np.arange(counts[window])
                    # Or the number of tracks would tell a street from a sky, and hide a swarm.
                    numbers = numbers[:MOST_TRACKS]
                    rows.append((member.sensor, numbers))
                    shown |= {labels[kind][number] for number in numbers}
            # A window in which the target was not found must not teach that clutter is one.
            label = event[0].label if event[0].label in shown else BACKGROUND
            if any(len(n) for _, n in rows) and (label != BACKGROUND or shown <= {BACKGROUND}):
                moments.append(Moment(rows, label))
    return moments


@torch.no_grad()
def _encode(
    network: Network,
    moments: list[Moment],
    examples: dict[Kind, Examples],
    rng: np.random.Generator,
) -> list[list[Tokens]]:
    """Tokens of augmented rows, so that the Transformer meets encoders that are sometimes wrong."""
    tokens: dict[tuple[Kind, int], np.ndarray] = {}
    for kind, each in examples.items():
        wanted = [n for moment in moments for sensor, n in moment.rows if KINDS[sensor] == kind]
        numbers = np.unique(np.concatenate([np.zeros(0, int), *wanted]))
        for start in range(0, len(numbers), CHUNK):
            chunk = numbers[start : start + CHUNK]
            rows = each.varied(chunk, each.rows.label.reindex(chunk).to_numpy(), rng)
            encoded = network.get_submodule(kind)(**tensors(rows)).numpy()
            tokens |= {(kind, n): token for n, token in zip(chunk, encoded, strict=True)}
    return [
        [
            (sensor, np.array([tokens[KINDS[sensor], number] for number in numbers]))
            for sensor, numbers in moment.rows
            if len(numbers)
        ]
        for moment in moments
    ]
