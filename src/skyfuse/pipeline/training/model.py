"""Trains one model of the default recipe, on one row of the split."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from skyfuse.engine.model_file import ModelInfo, write_model
from skyfuse.pipeline.composing.backdrops import composed_for
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import DECLARED, SINGLE, TRAINING
from skyfuse.pipeline.corpus.splits import INNER, TRAIN, VALIDATION
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.networks.export import to_graph
from skyfuse.pipeline.params import StepSettings, TrainSettings
from skyfuse.pipeline.training.encoders import fit_encoder
from skyfuse.pipeline.training.examples import Examples
from skyfuse.pipeline.training.fusion import fit_fusion
from skyfuse.pipeline.training.labels import label_rows
from skyfuse.pipeline.training.loop import Progress, on_one_thread
from skyfuse.pipeline.training.pretraining import BACKBONE, SOUND
from skyfuse.pipeline.training.spectrum_examples import Real, SpectrumExamples
from skyfuse.pipeline.training.start import flying_classes, starting_network
from skyfuse.pipeline.training.track_examples import TrackExamples
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import INPUTS, FeatureSettings
from skyfuse.vocabulary import BACKGROUND


class Prepared(NamedTuple):
    """What the stages before have simulated, and trained on that."""

    pretrained: Path
    simulated: Store
    composed: Store


def train_model(
    corpus: Corpus,
    name: str,
    features: FeatureSettings,
    settings: TrainSettings,
    seed: int,
    prepared: Prepared,
    path: Path,
) -> list[Progress]:
    """Write the model file, and return the training curves."""
    on_one_thread(seed)
    if name.startswith(INNER):  # It has half the recordings of a fold's model.
        halved = {part: -(-steps // 2) for part, steps in settings.steps}
        settings = settings.model_copy(update={"steps": StepSettings(**halved)})
    network = starting_network(corpus.classes)
    network.sound.load_state_dict(torch.load(prepared.pretrained / SOUND))
    order = [BACKGROUND, *flying_classes(corpus.classes)]
    history, examples = [], {}
    for number, kind in enumerate(INPUTS):
        rng = np.random.default_rng([seed, number])
        torch.manual_seed(seed + number)
        if training := load_examples(corpus, prepared, name, kind, settings):
            examples[kind] = training
            validation = _validation(corpus, prepared.composed, name, kind)
            encoder = network.get_submodule(kind)
            history += fit_encoder(encoder, training, validation, order, _of(kind, settings), rng)
        else:
            network.silence(kind)
    members = corpus.members(name, TRAIN, TRAINING, DECLARED)
    history += fit_fusion(network.eval(), members, corpus.inputs, examples, order, settings, rng)

    used = corpus.manifest.loc[corpus.recordings(name, TRAIN, VALIDATION)]
    hashes = sorted({*used.sha256, *used.content})
    graph = to_graph(network, (prepared.pretrained / BACKBONE).read_bytes())
    write_model(
        path, graph, ModelInfo(classes=corpus.classes, features=features, trained_on=hashes)
    )
    return history


def _of(kind: Kind, settings: TrainSettings) -> TrainSettings:
    """The sound encoder comes trained, and is only adjusted."""
    rate = settings.learning_rate * (0.4 if kind == "sound" else 1)
    return settings.model_copy(update={"learning_rate": rate})


def load_examples(
    corpus: Corpus, prepared: Prepared, name: str, kind: Kind, settings: TrainSettings
) -> Examples | None:
    copies = corpus.members(name, TRAIN, SINGLE).recording.value_counts()
    rows = label_rows(corpus, kind, copies.index)
    if rows.label.isna().all():
        return None
    if kind == "track":
        allowed = composed_for(corpus, name, prepared.composed.windows)
        return TrackExamples(corpus, rows, copies, prepared.composed, allowed, settings.augment)
    return SpectrumExamples(kind, Real(corpus, rows, copies), prepared.simulated, settings.augment)


def _validation(corpus: Corpus, composed: Store, name: str, kind: Kind) -> Examples | None:
    copies = corpus.members(name, VALIDATION, SINGLE).recording.value_counts()
    rows = label_rows(corpus, kind, copies.index)
    if rows.label.isna().all():
        return None
    if kind == "track":
        return TrackExamples(corpus, rows, copies, composed, composed.windows.label[:0], False)
    return SpectrumExamples(kind, Real(corpus, rows, copies), None, augment=False)
