"""Tunes the backbone on drawn pictures alone. It sees no recording, so every fold may use it."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.utils import disable_progress_bars
from safetensors.torch import load_file
from torch import Tensor, nn

from skyfuse.pipeline.backbone.network import Backbone
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import export_part
from skyfuse.pipeline.learning.loop import accuracy, run_steps
from skyfuse.pipeline.params import PretrainSettings
from skyfuse.pipeline.simulate.pictures.portraits import portraits
from skyfuse.pipeline.workers import run_all
from skyfuse.sensors.video.records import SEEN, Appearance, PicturedTracks

BATCH = 64
LEARNING_RATE = 2.5e-3
PORTRAITS_A_JOB = 3000


def pretrain_backbone(settings: PretrainSettings, seed: int) -> bytes:
    weights, drawn = pretrained_weights(settings.backbone), draw_portraits(settings.portraits, seed)
    device.start_torch(seed, threads=2)
    rng = np.random.default_rng(seed)
    return export_backbone(tune_backbone(weights, *drawn, settings.steps.backbone, rng))


def export_backbone(backbone: Backbone) -> bytes:
    inputs = {"pictures": torch.zeros(2, *PicturedTracks.shapes()["pictures"])}
    outputs = [SEEN + name for name in Appearance.shapes()]
    return export_part(backbone, "backbone", inputs, {0: "picture_rows"}, outputs, fold=True)


def draw_portraits(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    seeds = [[seed, start] for start in range(0, count, PORTRAITS_A_JOB)]
    drawn = run_all("Drawing", partial(portraits, min(count, PORTRAITS_A_JOB)), seeds)
    pictures, subjects = map(np.concatenate, zip(*drawn, strict=True))
    return pictures[:count], subjects[:count]


def pretrained_weights(name: str | None) -> Path | None:
    """From the Hugging Face hub, or from its cache on this machine."""
    if not sys.stderr.isatty():
        disable_progress_bars()
    return Path(hf_hub_download(name, "model.safetensors")) if name else None


def tune_backbone(
    weights: Path | None,
    pictures: np.ndarray,
    subjects: np.ndarray,
    steps: int,
    rng: np.random.Generator,
) -> Backbone:
    backbone = Backbone(load_file(weights) if weights else None).eval()
    backbone.to(device.DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    backbone.trunk.requires_grad_(False)
    # Depthwise kernels are a twentieth of the weights, but would take a third of the time.
    for layer in backbone.tuned.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(False)
    passes = steps * BATCH // len(pictures) + 1
    order = np.concatenate([rng.permutation(len(pictures)) for _ in range(passes)])
    batches = (order[start : start + BATCH] for start in range(0, len(order), BATCH))

    def score() -> tuple[Tensor, Tensor]:
        batch = next(batches)
        targets = device.tensor(subjects[batch])
        _, logits = backbone.recognise(backbone.edges(_moved(pictures[batch], rng)))
        loss = nn.functional.cross_entropy(logits, targets, label_smoothing=0.02)
        return loss, accuracy(logits, targets)

    learning = nn.ModuleList([backbone.tuned, backbone.shape, backbone.subject])
    run_steps("backbone", learning, steps, LEARNING_RATE, score)
    return backbone


def _moved(pictures: np.ndarray, rng: np.random.Generator) -> Tensor:
    """Mirrored and shifted, so that a picture differs from one pass to the next."""
    side, (x, y) = pictures.shape[-1], rng.integers(7, size=2)
    padded = np.pad(pictures[..., :: rng.choice([-1, 1])], [(0, 0), (3, 3), (3, 3)], "edge")
    return device.tensor(padded[:, y : y + side, x : x + side].astype(np.float32))
