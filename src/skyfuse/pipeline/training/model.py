"""Trains one model of the default recipe, on one row of the split."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from skyfuse.pipeline.composing.backdrops import DRAWN
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import DECLARED, SINGLE, TRAINING
from skyfuse.pipeline.corpus.splits import INNER, TEST, TRAIN, VALIDATION
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.networks.export import to_graph
from skyfuse.pipeline.networks.fusion import Network
from skyfuse.pipeline.networks.saving import write_model
from skyfuse.pipeline.params import StepSettings, TrainSettings
from skyfuse.pipeline.training.encoders import fit_encoder
from skyfuse.pipeline.training.examples import Examples
from skyfuse.pipeline.training.fusion import CHUNK, fit_fusion
from skyfuse.pipeline.training.labels import label_rows
from skyfuse.pipeline.training.loop import Progress, on_one_thread, tensors
from skyfuse.pipeline.training.pretraining import BACKBONE, SOUND
from skyfuse.pipeline.training.spectrum_examples import Real, SpectrumExamples
from skyfuse.pipeline.training.start import draw_back, flying_classes, starting_network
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
    network, info = starting_network(settings.start_from, corpus.classes, features)
    if settings.start_from is None:
        network.sound.load_state_dict(torch.load(prepared.pretrained / SOUND))
    order = [BACKGROUND, *flying_classes(corpus.classes)]
    history, examples = [], {}
    for number, kind in enumerate(INPUTS):
        rng = np.random.default_rng([seed, number])
        torch.manual_seed(seed + number)
        if training := load_examples(corpus, prepared, name, kind, network, settings):
            examples[kind] = training
            validation = _validation(corpus, prepared.composed, name, kind)
            encoder = network.get_submodule(kind)
            history += fit_encoder(encoder, training, validation, order, _of(kind, settings), rng)
        elif settings.start_from is None:
            network.silence(kind)
    members = corpus.members(name, TRAIN, TRAINING, DECLARED)
    history += fit_fusion(network.eval(), members, corpus.inputs, examples, order, settings, rng)
    if settings.start_from:
        draw_back(network, settings.start_from, corpus.classes)

    used = corpus.manifest.loc[corpus.recordings(name, TRAIN, VALIDATION)]
    hashes = sorted({*info.trained_on, *used.sha256, *used.content})
    graph = to_graph(network, (prepared.pretrained / BACKBONE).read_bytes())
    write_model(path, graph, info.model_copy(update={"trained_on": hashes}))
    return history


def _of(kind: Kind, settings: TrainSettings) -> TrainSettings:
    """The sound encoder comes trained, and is only adjusted."""
    gentle = kind == "sound" and settings.start_from is None
    return settings.model_copy(
        update={"learning_rate": settings.learning_rate * (0.4 if gentle else 1)}
    )


def load_examples(
    corpus: Corpus,
    prepared: Prepared,
    name: str,
    kind: Kind,
    network: Network,
    settings: TrainSettings,
) -> Examples | None:
    @torch.no_grad()
    def judge(numbers: np.ndarray) -> np.ndarray:
        chances = []
        for start in range(0, len(numbers), CHUNK):
            rows = corpus.inputs.take(kind, INPUTS[kind], numbers[start : start + CHUNK])
            chances.append(network.track.detector(tensors(rows))[:, 0].sigmoid().numpy())
        # Never zero: at a new site the starting model may doubt the real target too.
        return 0.3 + 0.7 * np.concatenate(chances)

    copies = corpus.members(name, TRAIN, SINGLE).recording.value_counts()
    rows = label_rows(corpus, kind, copies.index, judge if settings.start_from else None)
    if rows.label.isna().all():
        return None
    if kind == "track":
        allowed = composed_for(corpus, name, prepared.composed.windows)
        return TrackExamples(corpus, rows, copies, prepared.composed, allowed, settings.augment)
    return SpectrumExamples(kind, Real(corpus, rows, copies), prepared.simulated, settings.augment)


def composed_for(corpus: Corpus, name: str, tracks: pd.DataFrame) -> pd.Series:
    """The labels of the composed tracks whose backdrops are drawn, or are this model's to see."""
    tested = corpus.manifest.fold[corpus.recordings(name, TEST)]
    photo = (tracks.recording == DRAWN) & ~tracks.fold.isin(tested)
    return tracks.label[photo | tracks.recording.isin(corpus.recordings(name, TRAIN))]


def _validation(corpus: Corpus, composed: Store, name: str, kind: Kind) -> Examples | None:
    copies = corpus.members(name, VALIDATION, SINGLE).recording.value_counts()
    rows = label_rows(corpus, kind, copies.index, None)
    if rows.label.isna().all():
        return None
    if kind == "track":
        return TrackExamples(corpus, rows, copies, composed, composed.windows.label[:0], False)
    return SpectrumExamples(kind, Real(corpus, rows, copies), None, augment=False)
