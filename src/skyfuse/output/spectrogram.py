"""A picture of a sound or a radar return, of one size however long the recording is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skyfuse.engine.results import Progress
from skyfuse.read import Block, Radar, Sound, in_turn
from skyfuse.vocabulary import Sensor

COLUMNS = 600
SOUND_RATE = 16_000
SOUND_FFT = 512
RADAR_FFT = 64
RADAR_BLOCK = 1 << 16
RANGE_DB, SILENT_DB = 70.0, -190.0


@dataclass(frozen=True)
class Spectrogram:
    sensor: Sensor
    top_hz: float
    levels: np.ndarray
    """uint8 [frequency, time], with `top_hz` in the first row and 0 Hz in the last."""


def spectrogram(source: Sound | Radar, span_s: float, progress: Progress) -> Spectrogram:
    """Spans the event, so that it lines up with the timeline even if the source ends sooner."""
    if isinstance(source, Sound):
        rate, size, blocks = float(SOUND_RATE), SOUND_FFT, source.timed(SOUND_RATE)
    else:
        rate, size, phase = source.rate, RADAR_FFT, source.phase[:, None]
        parts = (phase[at : at + RADAR_BLOCK] for at in range(0, len(phase), RADAR_BLOCK))
        blocks = in_turn(parts, rate)
    level_db = 10 * np.log10(_mean_power(blocks, rate, size, span_s, progress) + 1e-20)
    heard_db = level_db[level_db.max(axis=1) >= min(level_db.max(), SILENT_DB)]
    high = np.percentile(heard_db, 99.8)
    low = max(np.percentile(heard_db, 5), high - RANGE_DB)
    levels = np.clip((level_db - low) / max(high - low, 1.0), 0, 1)
    return Spectrogram(source.sensor, rate / 2, (255 * levels.T[::-1]).astype(np.uint8))


def _mean_power(
    blocks: Iterable[Block], rate: float, size: int, span_s: float, progress: Progress
) -> np.ndarray:
    """Power [column, frequency], summed over channels since their samples may cancel."""
    starts = max(round(span_s * rate) - size + 1, 1)
    hop = int(np.clip(starts // COLUMNS, 1, size))
    columns = min(COLUMNS, starts)
    sums, counts = np.zeros((columns, size // 2 + 1)), np.zeros(columns)
    taper = np.hanning(size).astype(np.float32)
    rest, position = None, 0
    for time_s, block, *_ in blocks:
        start = max(round(time_s * rate), 0)
        if rest is None or start != position + len(rest) or rest.shape[1] != block.shape[1]:
            rest, position = block, start
        else:
            rest = np.concatenate([rest, block])
        if len(rest) < size:
            continue
        frames = sliding_window_view(rest, size, axis=0)[::hop]  # [frame, channel, sample]
        spectra = np.fft.rfft((frames - frames.mean(axis=-1, keepdims=True)) * taper)
        column = np.minimum(
            (position + hop * np.arange(len(frames))) * columns // starts, columns - 1
        )
        used, first, number = np.unique(column, return_index=True, return_counts=True)
        sums[used] += np.add.reduceat((np.abs(spectra) ** 2).sum(axis=1), first)
        counts[used] += number
        rest, position = rest[hop * len(frames) :], position + hop * len(frames)
        progress(position / rate, span_s)
    return sums / np.maximum(counts, 1)[:, None]
