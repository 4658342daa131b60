"""The Transformer learns from composed scenes, with tokens of encoders that can be wrong."""

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy, pad
from torch.nn.utils.rnn import pad_sequence

from skyfuse.engine.tokens import look_measures, looked_at
from skyfuse.pipeline.fusion.network import Fusion
from skyfuse.pipeline.learning.device import tensor
from skyfuse.pipeline.learning.loop import Progress, run_steps
from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.sequences.scenes import Composer, Scene
from skyfuse.pipeline.sequences.streams import CLUTTER, UNSURE, Stream

TOKENS_A_BATCH, SCENES_A_STEP, MOST_TOKENS = 16, 5, 160
"""Times the parameter `batch`; new scenes for each step; and the most that one scene may have."""
HOPELESS, HOPELESS_KEPT = -3.0, 0.1
"""Of tracks of clutter whose log odds never pass this, a few are enough to learn from."""


def fit_fusion(
    fusion: Fusion, composer: Composer, settings: TrainSettings, rng: np.random.Generator
) -> list[Progress]:
    if not composer.sensors or not (steps := settings.steps.fusion):
        return []
    scenes = (_table(composer.compose(rng), rng) for _ in range(SCENES_A_STEP * steps))
    batches = _batches([each for each in scenes if len(each[1])], TOKENS_A_BATCH * settings.batch)
    if not batches:
        return []

    def score() -> tuple[Tensor, Tensor]:
        tokens, labels = batches[rng.integers(len(batches))]
        log_odds, _ = fusion.in_batches(tokens, tokens.new_zeros(len(tokens), 0, fusion.state))
        logits, labels = pad(log_odds, (1, 0)).flatten(0, 1), labels.flatten()
        sure = (labels != UNSURE).sum().clamp(min=1)
        loss = cross_entropy(logits, labels, ignore_index=UNSURE, reduction="sum")
        return loss / sure, (logits.argmax(dim=1) == labels).sum() / sure

    return run_steps("fusion", fusion, steps, settings.learning_rate, score)


def _table(scene: Scene, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The Transformer's rows, and their labels."""
    stream = Stream.joined([own for _, own in scene.sources])
    sources = np.repeat(range(len(scene.sources)), [len(own.labels) for _, own in scene.sources])
    _, tracks = np.unique(stream.tracks * len(scene.sources) + sources, return_inverse=True)
    notable = (stream.flies > HOPELESS) | (stream.labels > CLUTTER)
    matters = np.bincount(tracks, notable | np.isfinite(stream.looks[:, 0])) > 0
    matters |= (rng.random(len(matters)) < HOPELESS_KEPT) | (
        np.bincount(tracks, stream.boxes.any(axis=(1, 2))) == 0
    )
    kept = np.flatnonzero(matters[tracks])
    kept = kept[np.argsort(stream.due_s[kept], kind="stable")][:MOST_TOKENS]
    stream, address = stream.only(kept), np.column_stack([stream.due_s, sources, tracks])[kept]
    looked = stream.only(at := looked_at(stream.looks))
    of_looks = address[at], looked.looks, look_measures(looked.measures, looked.in_colour)
    rows = np.vstack([np.hstack([address, stream.log_odds, stream.measures]), np.hstack(of_looks)])
    labels = np.append(stream.labels, np.full(len(at), UNSURE))
    return tensor(rows.astype(np.float32)), tensor(labels)


def _batches(scenes: list[tuple[Tensor, Tensor]], tokens: int) -> list[tuple[Tensor, Tensor]]:
    """Scenes of like length together. What pads them lies in the far future, where none attends."""
    batches, scenes = [], sorted(scenes, key=lambda each: len(each[1]))
    while scenes:
        rows, labels = zip(*scenes[-(count := tokens // len(scenes[-1][1]) + 1) :], strict=True)
        padded = pad_sequence(list(rows), True), pad_sequence(list(labels), True, UNSURE)
        for own, length in zip(padded[0], map(len, labels), strict=True):
            own[length:, 0] = 1000
        batches.append(padded)
        del scenes[-count:]
    return batches
