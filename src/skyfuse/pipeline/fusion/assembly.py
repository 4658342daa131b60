"""Trains one model's Transformer, and joins it to that model's encoders in a model file."""

from pathlib import Path

import numpy as np
import torch

from skyfuse.engine.model_file import ModelInfo, write_model
from skyfuse.engine.tokens import ADDRESS, CONTEXT_S, MEASURES
from skyfuse.engine.verifier.pin import HEAD_KEY
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import (
    EVENT_TRACKS,
    EVENT_WINDOWS,
    TRAIN,
    VALIDATION,
    Corpus,
    network_order,
)
from skyfuse.pipeline.corpus.store import GROUPS
from skyfuse.pipeline.corpus.verified import read_head
from skyfuse.pipeline.fusion.network import Fusion
from skyfuse.pipeline.fusion.training import fit_fusion
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import count_size, export_part, joined, part_size
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.pipeline.params import TrainSettings
from skyfuse.pipeline.sequences.scenes import Composer
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.sensors.front_ends import FeatureSettings


def train_model(
    corpus: Corpus,
    encoders: Path,
    verified: Path,
    features: FeatureSettings,
    settings: TrainSettings,
    seed: int,
    model: str,
    out: Path,
) -> list[Progress]:
    """Write the model file and its size, and return the training curves."""
    device.start_torch(seed)
    rng, order = np.random.default_rng([seed, len(GROUPS)]), network_order(corpus.classes)
    folders = {group: encoders / group / "tokens" for group in GROUPS}
    unseen = {
        StoredTokens(folders, name, verified): own for name, own in corpus.unseen_by(model).items()
    }
    fusion = Fusion(len(order) - 1, settings.attends).to(device.DEVICE)
    history = fit_fusion(fusion, Composer(corpus, unseen, to_train=True), settings, rng)

    parts = {group: (encoders / group / f"{model}.onnx").read_bytes() for group in GROUPS}
    parts["fusion"] = export_fusion(fusion)
    parts["backbone"] = (folders["camera"] / "backbone.onnx").read_bytes()
    used = corpus.manifest.loc[corpus.recordings(model, TRAIN, VALIDATION)]
    hashes = sorted({*used.sha256, *used.content})
    pin, head = read_head(verified) or (None, "")
    info = ModelInfo(classes=corpus.classes, features=features, verifier=pin, trained_on=hashes)
    write_model(
        out / f"{model}.onnx", joined(parts.values()), info, {HEAD_KEY: head} if pin else {}
    )
    write_json(out / f"{model}.json", _size(parts, fusion))
    return history


def export_fusion(fusion: Fusion) -> bytes:
    axes = {"tokens": {0: "token_rows"}, "past": {0: "past_rows"}}
    return export_part(fusion, "network.fusion", _blank(fusion, 3, 2), axes, ["log_odds", "states"])


def _blank(fusion: Fusion, new: int, past: int) -> dict[str, torch.Tensor]:
    tokens = torch.zeros(new, ADDRESS + fusion.flying + MEASURES)
    return {"tokens": tokens, "past": torch.zeros(past, fusion.state)}


def _size(parts: dict[str, bytes], fusion: Fusion) -> dict[str, object]:
    """Each sensor is judged alone, and then all of them fused."""
    sizes = {name: part_size(part) for name, part in parts.items()}
    rows = {"backbone": 2 * EVENT_TRACKS, "camera": 2 * EVENT_TRACKS, "audio": 2, "radar": 2}
    flops = sum(count * sizes[name][1] for name, count in rows.items())
    for new in (EVENT_TRACKS, EVENT_TRACKS, 2, 2, 2 * EVENT_TRACKS + 4):
        flops += count_size(fusion, *_blank(fusion, new, int(new * CONTEXT_S / WINDOW_S)).values())[
            1
        ]
    seconds = EVENT_WINDOWS * WINDOW_S
    return {
        "parameters": sum(parameters for parameters, _ in sizes.values()),
        "gflops": flops * EVENT_WINDOWS / 1e9,
        "sample": f"a {seconds:g} s event with all sensors, and {EVENT_TRACKS} tracks a camera",
    }
