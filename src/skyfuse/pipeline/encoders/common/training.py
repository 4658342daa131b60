"""Trains one sensor's encoder for one model of the split, and encodes that model's rows."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skyfuse.engine.graph import Graph
from skyfuse.pipeline.corpus.corpus import (
    INNER,
    SINGLE,
    TEST,
    TRAIN,
    VALIDATION,
    Corpus,
    network_order,
)
from skyfuse.pipeline.corpus.store import EMPTY, GROUPS, ROWS, WHOLE, Store
from skyfuse.pipeline.corpus.tokens import MOST_TRACKS, Tokens
from skyfuse.pipeline.encoders.common.examples import Examples, Material, widened
from skyfuse.pipeline.encoders.common.exemplars import NO_EXEMPLARS, choose_exemplars
from skyfuse.pipeline.encoders.common.fitting import Task, build_encoder, encode, fit_encoder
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
    tokens = _tokens(encoder, Graph(part), sources, model, material, examples, rng)
    tokens.write(out / "tokens", model)
    return history


def export_encoder(encoder: nn.Module, kind: Kind) -> bytes:
    inputs = {name: torch.zeros(2, *shape) for name, shape in INPUTS[kind].shapes().items()}
    return export_part(encoder, f"network.{kind}", inputs, {0: f"{kind}_rows"}, [f"{kind}_tokens"])


def _silence(encoder: nn.Module, inputs: object, tokens: Tensor) -> Tensor:
    """An encoder that has had nothing to learn from answers background, and not at random."""
    return torch.cat([tokens[:, :WIDTH], torch.full_like(tokens[:, WIDTH:], NEVER)], dim=1)


def _tokens(
    encoder: nn.Module,
    graph: Graph,
    sources: Sources,
    model: str,
    material: Material,
    examples: Examples | None,
    rng: np.random.Generator,
) -> Tokens:
    kind, width = GROUPS[sources.group], WIDTH + len(sources.corpus.classes) - 1

    def in_chunks(count: int, tokens_at: Callable[[slice], np.ndarray]) -> np.ndarray:
        chunks = (slice(start, start + ROWS_AT_ONCE) for start in range(0, count, ROWS_AT_ONCE))
        return np.concatenate([np.zeros((0, width), np.float32), *map(tokens_at, chunks)])

    def exported(rows: Rows) -> np.ndarray:
        """As in prediction."""
        feed = {name: widened(getattr(rows, name)) for name in graph.shapes}
        return graph.run([f"{kind}_tokens"], feed)[0]

    @torch.no_grad()
    def augmented(numbers: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """In torch, since an augmented track has fewer crops than the graph takes."""
        assert examples
        encoder.to(device.DEVICE)

        def tokens_at(at: slice) -> np.ndarray:
            return encode(encoder, examples.varied(numbers[at], labels[at], rng)).cpu().numpy()

        return in_chunks(len(numbers), tokens_at)

    stored, owners = sources.real.rows(kind, INPUTS[kind]), sources.real.owners(with_bridging=True)
    tested = owners.recording.isin(sources.corpus.recordings(model, TEST))
    numbers = owners.index[tested & owners.view.isin((WHOLE, EMPTY))].to_numpy(int)
    tokens = in_chunks(len(numbers), lambda at: exported(stored[numbers[at]]))
    quiet, exemplars = tokens[:0], NO_EXEMPLARS
    if examples:
        rows = material.rows[material.rows.view.isin((WHOLE, EMPTY))]
        rows = rows.groupby("window").head(MOST_TRACKS)
        numbers = np.append(numbers, rows.index)
        tokens = np.vstack([tokens, augmented(rows.index.to_numpy(), rows.label.to_numpy())])
        background = examples.quiet(QUIET_ROWS, rng)
        quiet = augmented(background, np.full(len(background), BACKGROUND))
    if not model.startswith(INNER):
        exemplars = choose_exemplars(
            kind, material, lambda rows: in_chunks(len(rows), lambda at: exported(rows[at]))
        )
    order = numbers.argsort()
    return Tokens(numbers[order], tokens[order], quiet, np.array(bool(examples)), *exemplars)
