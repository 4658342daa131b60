"""Trains the sound encoder on simulation alone, so that every fold may start from it."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from skyfuse.pipeline.corpus.corpus import network_order
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.encoders.audio.examples import SoundExamples
from skyfuse.pipeline.encoders.common.examples import Material
from skyfuse.pipeline.encoders.common.fitting import Task, build_encoder, fit_encoder
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.params import EncoderSettings, StepSettings, TrainSettings


def pretrain_sound(
    name: str, classes: list[str], simulated: Store, steps: int, seed: int, path: Path
) -> None:
    device.start_torch(seed, threads=2)
    settings = TrainSettings(encoders=EncoderSettings(audio=name), steps=StepSettings(sound=steps))
    encoder = build_encoder("audio", settings, order := network_order(classes))
    if simulated.count("sound"):
        material = Material(None, pd.DataFrame({"label": []}), simulated, simulated.windows.label)
        examples = SoundExamples(material, augment=True)
        fit_encoder(encoder, Task(examples, None, order, settings, np.random.default_rng(seed)))
    torch.save(encoder.cpu().state_dict(), path)
