"""The paper's features: each recording becomes 1000 steps of 128 values, cut or zero-padded."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import BACKDROP_SIZE, WHOLE, Store, StoreWriter
from skyfuse.pipeline.extraction.extracted import Extracted, thinned
from skyfuse.read import Radar, Sound, Source, Video
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.spectra import power_frames
from skyfuse.sensors.common.windows import Span

SEQUENCE = "sequence"
STEPS, VALUES = 1000, 128
SOUND_FFT, SOUND_HOP = 2048, 512
RADAR_FFT = 2 * (VALUES - 1)


@dataclass(frozen=True, eq=False)
class Sequences(Rows):
    """A row for each recording."""

    sequence: Annotated[np.ndarray, STEPS, VALUES]


def extract_paper(source: Source, *_: object) -> Extracted:
    backdrops = []
    if isinstance(source, Video):
        raw = np.stack(list(islice(source.colour_frames(source.fps / 2, 128, 128), STEPS)))
        raw = raw.astype(np.float32) / 255
        backdrops = [
            cv2.resize(frame.mean(axis=2), BACKDROP_SIZE, interpolation=cv2.INTER_AREA)
            for frame in raw
        ]
        steps = np.reshape(backdrops, (-1, VALUES))
    elif isinstance(source, Sound):
        raw = _interleaved(source)
        power = power_frames(np.pad(raw, SOUND_FFT // 2), SOUND_FFT, SOUND_HOP)
        steps = _decibels(power @ _mel_filters(source.rate))
    else:
        assert isinstance(source, Radar)
        raw = source.phase if source.magnitude is None else source.magnitude
        steps = _decibels(power_frames(np.pad(raw[:STEPS], RADAR_FFT // 2), RADAR_FFT, 1))
    sequence = np.zeros((STEPS, VALUES), np.float32)
    sequence[: len(steps)] = steps[:STEPS]

    extracted = Extracted(SEQUENCE)
    extracted.add(WHOLE, Span(0, source.duration_s or 0, 0), Sequences.one(sequence=sequence))
    extracted.summarise([thinned(raw, 2**16)], [thinned(sequence, 2**16)], backdrops)
    return extracted


def z_score(features: Store, manifest: pd.DataFrame, samples: pd.DataFrame, out: Path) -> None:
    """One mean and deviation for each sensor's copies, test samples included."""
    sequences = np.array(features.rows(SEQUENCE, Sequences).sequence)
    for _, copies in samples.groupby(manifest.sensor[samples.recording].to_numpy()):
        tensor, own = sequences[copies.recording], copies.recording.unique()
        sequences[own] = (sequences[own] - tensor.mean(dtype=float)) / (tensor.std() + 1e-9)
    with StoreWriter(out) as store:
        store.windows = features.windows
        store.append(SEQUENCE, Sequences(sequences.astype(np.float16)).arrays())


def _interleaved(sound: Sound) -> np.ndarray:
    """The paper reads a stereo sound as one signal of twice the length."""
    samples = np.zeros(0, np.float32)
    for block in sound.blocks(round(sound.rate)):
        samples = np.append(samples, block)
        if len(samples) > STEPS * SOUND_HOP:
            break
    return samples


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power / max(power.max(), 1e-30), 1e-8))


def _mel_filters(rate: float) -> np.ndarray:
    mels = np.log1p(np.fft.rfftfreq(SOUND_FFT, 1 / rate) / 700)
    position = mels / mels[-1] * (VALUES + 1)
    return np.maximum(1 - np.abs(position[:, None] - np.arange(1, VALUES + 1)), 0)
