"""Trains one sensor's encoder for one model of the split, and encodes that model's rows."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skyfuse.engine.graph import Graph
from skyfuse.engine.tokens import measures_of
from skyfuse.pipeline.corpus.corpus import (
    INNER,
    SINGLE,
    TEST,
    TRAIN,
    VALIDATION,
    Corpus,
    network_order,
)
from skyfuse.pipeline.corpus.encoded import Encoded
from skyfuse.pipeline.corpus.store import DEGRADED, GROUPS, ROWS, Store
from skyfuse.pipeline.encoders.common.examples import Examples, Material, widened
from skyfuse.pipeline.encoders.common.fitting import Task, build_encoder, fit_encoder
from skyfuse.pipeline.encoders.common.replay import NO_EXAMPLES, replay_examples
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import export_part
from skyfuse.pipeline.learning.layers import NEVER, WIDTH
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.pipeline.params import TrainSettings
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.vocabulary import BACKGROUND, Kind

PRETRAINED_RATE = 0.4
"""Of the learning rate, for an encoder that comes trained and is only adjusted."""
ROWS_AT_ONCE, QUIET_ROWS = 64, 256


class Sources(NamedTuple):
    corpus: Corpus
    group: str
    real: Store
    simulated: Store
    pretrained: Path | None = None

    def material(self, model: str, part: str) -> Material:
        """Unclear rows are among them, without a label."""
        copies = self.corpus.members(model, part, SINGLE).recording.value_counts()
        rows = self.real.table(ROWS).set_index("row")
        rows = rows[rows.recording.isin(copies.index)]
        rows = rows.assign(
            copies=rows.recording.map(copies),
            scene=rows.recording.map(self.corpus.manifest.scene),
            of_clip=rows.recording.map(self.corpus.manifest.label),
        )
        allowed = self.corpus.simulated_for(model, self.simulated.windows)
        return Material(self.real, rows, self.simulated, allowed if part == TRAIN else allowed[:0])

    def examples(self, material: Material, augment: bool) -> Examples | None:
        own = import_module(f"skyfuse.pipeline.encoders.{self.group}.examples").EXAMPLES
        labelled = material.rows.dropna(subset="label")
        return own(material._replace(rows=labelled), augment) if len(labelled) else None


def train_encoder(
    sources: Sources, settings: TrainSettings, seed: int, model: str, out: Path
) -> list[Progress]:
    """Write its part of the graph and its tokens, and return its training curves."""
    number, kind = list(GROUPS).index(sources.group), GROUPS[sources.group]
    device.start_torch(seed + number)
    rng, order = np.random.default_rng([seed, number]), network_order(sources.corpus.classes)
    encoder = build_encoder(sources.group, settings, order)
    if sources.pretrained:
        encoder.load_state_dict(torch.load(sources.pretrained))
        rate = settings.learning_rate * PRETRAINED_RATE
        settings = settings.model_copy(update={"learning_rate": rate})
    if model.startswith(INNER):  # It has half the recordings of a fold's model.
        halved = settings.steps.model_copy(update={n: -(-k // 2) for n, k in settings.steps})
        settings = settings.model_copy(update={"steps": halved})

    material, history = sources.material(model, TRAIN), []
    if examples := sources.examples(material, settings.augment):
        validation = sources.examples(sources.material(model, VALIDATION), augment=False)
        history = fit_encoder(encoder, Task(examples, validation, order, settings, rng))
    else:
        encoder.register_forward_hook(_silence)
    (out / f"{model}.onnx").write_bytes(part := export_encoder(encoder, kind))
    _encoded(Graph(part), sources, model, material).write(out / "tokens", model)
    return history


def export_encoder(encoder: nn.Module, kind: Kind) -> bytes:
    inputs = {name: torch.zeros(2, *shape) for name, shape in INPUTS[kind].shapes().items()}
    return export_part(encoder, f"network.{kind}", inputs, {0: f"{kind}_rows"}, [f"{kind}_tokens"])


def _silence(encoder: nn.Module, inputs: object, tokens: Tensor) -> Tensor:
    """An encoder that has had nothing to learn from answers background, and not at random."""
    return torch.cat([tokens[:, :WIDTH], torch.full_like(tokens[:, WIDTH:], NEVER)], dim=1)


def _encoded(graph: Graph, sources: Sources, model: str, material: Material) -> Encoded:
    kind, width = GROUPS[sources.group], WIDTH + len(sources.corpus.classes) - 1

    def encode(rows: Rows, numbers: np.ndarray) -> np.ndarray:
        """As in prediction."""
        found = [np.zeros((0, width), np.float32)]
        for start in range(0, len(numbers), ROWS_AT_ONCE):
            some = numbers[start : start + ROWS_AT_ONCE]
            feed = {name: widened(getattr(rows, name)[some]) for name in graph.shapes}
            found += graph.run([f"{kind}_tokens"], feed)
        return np.concatenate(found)

    owners, examples = sources.real.owners(), NO_EXAMPLES
    tested = owners.recording.isin(sources.corpus.recordings(model, TEST))
    numbers = owners.index[tested & (owners.view != DEGRADED)].to_numpy(int)
    quiet = material.allowed.index[material.allowed == BACKGROUND].to_numpy(int)[:QUIET_ROWS]
    if not model.startswith(INNER):
        examples = replay_examples(kind, material, lambda rows: encode(rows, np.arange(len(rows))))
    both = zip((sources.real, sources.simulated), (numbers, quiet), strict=True)
    log_odds = (encode(store.rows(kind, INPUTS[kind]), own)[:, WIDTH:] for store, own in both)
    return Encoded(numbers, *log_odds, *examples)


def write_measures(real: Store, kind: Kind, out: Path) -> None:
    """The store's tables, and all of each row's token that no encoder changes."""
    real.copy(out, "track.place.npy", "track.track.npy")
    np.save(out / f"{kind}.measures.npy", measures_of(kind, real.rows(kind, INPUTS[kind])))
