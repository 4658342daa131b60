"""Trains one model's Transformer, and joins it to that model's encoders in a model file."""

from pathlib import Path

import numpy as np
import torch

from skyfuse.engine.model_file import ModelInfo, write_model
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import (
    DECLARED,
    EVENT_TRACKS,
    EVENT_WINDOWS,
    TRAIN,
    TRAINING,
    VALIDATION,
    Corpus,
    network_order,
)
from skyfuse.pipeline.corpus.store import GROUPS, Store
from skyfuse.pipeline.corpus.tokens import Tokens
from skyfuse.pipeline.fusion.network import Fusion
from skyfuse.pipeline.fusion.training import draw_moments, fit_fusion
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import count_size, export_part, joined, part_size
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.pipeline.params import TrainSettings
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.sensors.front_ends import FeatureSettings


def train_model(
    corpus: Corpus,
    encoders: Path,
    features: FeatureSettings,
    settings: TrainSettings,
    seed: int,
    model: str,
    out: Path,
) -> list[Progress]:
    """Write the model file and its size, and return the training curves."""
    device.start_torch(seed)
    rng, order = np.random.default_rng([seed, len(GROUPS)]), network_order(corpus.classes)
    folders = {kind: encoders / group / "tokens" for group, kind in GROUPS.items()}
    encoded = {kind: (Store(each), Tokens.read(each, model)) for kind, each in folders.items()}
    moments = draw_moments(corpus.members(model, TRAIN, TRAINING, DECLARED), encoded, rng)
    fusion = Fusion(len(order) - 1).to(device.DEVICE)
    history = fit_fusion(fusion, moments, order, settings, rng)

    parts = {group: (encoders / group / f"{model}.onnx").read_bytes() for group in GROUPS}
    parts["fusion"] = export_fusion(fusion, len(order) - 1)
    parts["backbone"] = (folders["track"] / "backbone.onnx").read_bytes()
    used = corpus.manifest.loc[corpus.recordings(model, TRAIN, VALIDATION)]
    hashes = sorted({*used.sha256, *used.content})
    info = ModelInfo(classes=corpus.classes, features=features, trained_on=hashes)
    write_model(out / f"{model}.onnx", joined(parts.values()), info)
    write_json(out / f"{model}.json", _size(parts, fusion, len(order) - 1))
    return history


def export_fusion(fusion: Fusion, flying: int) -> bytes:
    axes, outputs = {0: "windows", 1: "length"}, ["log_odds", "token_log_odds"]
    return export_part(fusion, "network.fusion", _blank(2, 3, flying), axes, outputs)


def _blank(windows: int, length: int, flying: int) -> dict[str, torch.Tensor]:
    sensors = torch.zeros(windows, length, dtype=torch.int64)
    return {"tokens": torch.zeros(windows, length, WIDTH + flying), "sensors": sensors}


def _size(parts: dict[str, bytes], fusion: Fusion, flying: int) -> dict[str, object]:
    """Each sensor is judged alone, and then all of them fused."""
    sizes = {name: part_size(part) for name, part in parts.items()}
    rows = {"backbone": 2 * EVENT_TRACKS, "camera": 2 * EVENT_TRACKS, "audio": 1, "radar": 1}
    flops = sum(count * sizes[name][1] for name, count in rows.items())
    for length in (EVENT_TRACKS, EVENT_TRACKS, 1, 1, 2 * EVENT_TRACKS + 2):
        flops += count_size(fusion, *_blank(1, length, flying).values())[1]
    seconds = EVENT_WINDOWS * WINDOW_S
    return {
        "parameters": sum(parameters for parameters, _ in sizes.values()),
        "gflops": flops * EVENT_WINDOWS / 1e9,
        "sample": f"a {seconds:g} s event with all sensors, and {EVENT_TRACKS} tracks a camera",
    }
