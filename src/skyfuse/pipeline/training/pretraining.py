"""Trains what learns from simulation alone. It sees no recording, so every fold starts from it."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.networks.export import backbone_graph
from skyfuse.pipeline.networks.fusion import Network
from skyfuse.pipeline.params import PretrainSettings, StepSettings, TrainSettings
from skyfuse.pipeline.training.backbone import draw_portraits, pretrained_weights, tune_backbone
from skyfuse.pipeline.training.encoders import fit_encoder
from skyfuse.pipeline.training.loop import on_one_thread
from skyfuse.pipeline.training.spectrum_examples import SpectrumExamples
from skyfuse.pipeline.training.start import flying_classes
from skyfuse.pipeline.workers import run_all
from skyfuse.vocabulary import BACKGROUND

BACKBONE, SOUND = "backbone.onnx", "sound.pt"


def pretrain(
    classes: list[str], simulated: Path, settings: PretrainSettings, seed: int, out: Path
) -> None:
    weights = pretrained_weights(settings.backbone)
    drawn = draw_portraits(settings.portraits, seed)
    jobs = [
        partial(_backbone, weights, *drawn, settings.steps.backbone, seed, out.absolute()),
        partial(_sound, classes, simulated.absolute(), settings.steps.sound, seed, out.absolute()),
    ]
    run_all("Pretraining", lambda job: job(), jobs)


def _backbone(
    weights: Path | None,
    pictures: np.ndarray,
    subjects: np.ndarray,
    steps: int,
    seed: int,
    out: Path,
) -> None:
    on_one_thread(seed)
    tuned = tune_backbone(weights, pictures, subjects, steps, np.random.default_rng(seed))
    (out / BACKBONE).write_bytes(backbone_graph(tuned))


def _sound(classes: list[str], simulated: Path, steps: int, seed: int, out: Path) -> None:
    on_one_thread(seed)
    encoder, store = Network(len(classes) - 1).sound, Store(simulated)
    if store.count("sound"):
        examples = SpectrumExamples("sound", None, store, augment=True)
        settings = TrainSettings(steps=StepSettings(sound=steps))
        order = [BACKGROUND, *flying_classes(classes)]
        fit_encoder(encoder, examples, None, order, settings, np.random.default_rng(seed))
    torch.save(encoder.state_dict(), out / SOUND)
