"""Trains one model of the default recipe, on one row of the split."""

from pathlib import Path

import numpy as np
import torch

from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import DECLARED, SINGLE, TRAINING
from skyfuse.pipeline.corpus.splits import INNER, TRAIN, VALIDATION
from skyfuse.pipeline.networks.export import to_graph
from skyfuse.pipeline.networks.fusion import Network
from skyfuse.pipeline.networks.saving import write_model
from skyfuse.pipeline.params import StepSettings, TrainSettings
from skyfuse.pipeline.training.encoders import fit_encoder
from skyfuse.pipeline.training.examples import Examples
from skyfuse.pipeline.training.fusion import CHUNK, fit_fusion
from skyfuse.pipeline.training.labels import label_rows
from skyfuse.pipeline.training.loop import Progress, tensors
from skyfuse.pipeline.training.simulated import Simulated, simulate
from skyfuse.pipeline.training.start import draw_back, flying_classes, starting_network
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import INPUTS, FeatureSettings
from skyfuse.vocabulary import BACKGROUND


def train_model(
    corpus: Corpus,
    name: str,
    features: FeatureSettings,
    settings: TrainSettings,
    seed: int,
    path: Path,
) -> list[Progress]:
    """Write the model file, and return the training curves."""
    # One thread gives the same sums, and so the same model, on any number of cores.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    if name.startswith(INNER):  # It has half the recordings of a fold's model.
        halved = {part: -(-steps // 2) for part, steps in settings.steps}
        settings = settings.model_copy(update={"steps": StepSettings(**halved)})
    network, info = starting_network(settings.start_from, corpus.classes, features)
    order = [BACKGROUND, *flying_classes(corpus.classes)]
    history, examples = [], {}
    for number, kind in enumerate(INPUTS):
        rng = np.random.default_rng([seed, number])
        torch.manual_seed(seed + number)
        if training := load_examples(corpus, name, kind, network, features, settings, rng):
            examples[kind] = training
            validation = _validation(corpus, name, kind)
            encoder = network.get_submodule(kind)
            history += fit_encoder(encoder, training, validation, order, settings, rng)
        elif settings.start_from is None:
            network.silence(kind)
    members = corpus.members(name, TRAIN, TRAINING, DECLARED)
    history += fit_fusion(network.eval(), members, corpus.inputs, examples, order, settings, rng)
    if settings.start_from:
        draw_back(network, settings.start_from, corpus.classes)

    used = corpus.manifest.loc[corpus.recordings(name, TRAIN, VALIDATION)]
    hashes = sorted({*info.trained_on, *used.sha256, *used.content})
    write_model(path, to_graph(network), info.model_copy(update={"trained_on": hashes}))
    return history


def load_examples(
    corpus: Corpus,
    name: str,
    kind: Kind,
    network: Network,
    features: FeatureSettings,
    settings: TrainSettings,
    rng: np.random.Generator,
) -> Examples | None:
    @torch.no_grad()
    def judge(numbers: np.ndarray) -> np.ndarray:
        chances = []
        for start in range(0, len(numbers), CHUNK):
            rows = corpus.inputs.take(kind, INPUTS[kind], numbers[start : start + CHUNK])
            _, flies, _, _ = network.track.opinions(**tensors(rows))
            chances.append(flies[:, 0].sigmoid().numpy())
        # Never zero: at a new site the starting model may doubt the real target too.
        return 0.3 + 0.7 * np.concatenate(chances)

    copies = corpus.members(name, TRAIN, SINGLE).recording.value_counts()
    rows = label_rows(corpus, kind, copies.index, judge if settings.start_from else None)
    if rows.label.isna().all():
        return None
    simulated = simulate(kind, corpus.classes, getattr(settings.simulated, kind), features, rng)
    return Examples(corpus, kind, rows, copies, simulated, settings.augment)


def _validation(corpus: Corpus, name: str, kind: Kind) -> Examples | None:
    copies = corpus.members(name, VALIDATION, SINGLE).recording.value_counts()
    rows = label_rows(corpus, kind, copies.index, None)
    if rows.label.isna().all():
        return None
    return Examples(corpus, kind, rows, copies, Simulated(), augment=False)
