"""Simulates sound and radar rows for training, through the same front ends as real ones."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import StoreWriter
from skyfuse.pipeline.params import SimulateSettings
from skyfuse.pipeline.simulate import radar
from skyfuse.pipeline.simulate.sounds import mixing
from skyfuse.pipeline.workers import each_result
from skyfuse.read import Radar
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.rows import Rows
from skyfuse.sensors.windows import WINDOW_S, Span
from skyfuse.vocabulary import BACKGROUND, DRONE

LABELS: dict[Kind, tuple[str, ...]] = {
    # Background is many things, and drones come in many sizes.
    "sound": (*[BACKGROUND] * 3, DRONE, *mixing.LABELS),
    "radar": (BACKGROUND, *radar.LABELS),
}
ROWS_A_JOB = 250


def simulate_spectra(
    classes: list[str], counts: SimulateSettings, features: FeatureSettings, seed: int, out: Path
) -> None:
    """The store's table has a line for each row: its kind and its label."""
    jobs = []
    for kind, known in LABELS.items():
        wanted = [each for each in known if each in classes]
        labels = np.resize(wanted, getattr(counts, kind) if wanted else 0)
        starts = range(0, len(labels), ROWS_A_JOB)
        jobs += [(kind, labels[start : start + ROWS_A_JOB].tolist(), start) for start in starts]
    made = each_result("Simulating", partial(_simulate, features, seed), jobs)
    with StoreWriter(out) as store:
        for (kind, _, _), rows in zip(jobs, made, strict=True):
            store.append(kind, rows.arrays())
        lines = [(kind, label) for kind, labels, _ in jobs for label in labels]
        store.windows = pd.DataFrame(lines, columns=["kind", "label"])


def _simulate(features: FeatureSettings, seed: int, job: tuple[Kind, list[str], int]) -> Rows:
    kind, labels, start = job
    rng = np.random.default_rng([seed, start])
    front_end = features.front_end("audio" if kind == "sound" else "radar")

    def measured(label: str) -> Rows:
        if kind == "sound":
            signal = mixing.simulate_sound(label, WINDOW_S, front_end.rate, rng)[:, None]
        else:
            steps = round(rng.choice([0.5, 1, 1, 2, 2]) * front_end.rate)
            signal = radar.simulate_phase(label, steps, rng)
            if rng.random() < 0.15:
                slower = Radar(signal[::2], front_end.rate / 2)
                signal = np.concatenate([block.samples for block in front_end.read(slower)])
        # A series that is a plain curve leaves nothing to judge, and is drawn again.
        return front_end.describe(signal) or measured(label)

    rows = front_end.features.joined([measured(label) for label in labels])
    return front_end.normalize(Span(0, WINDOW_S, 0), rows).astype(np.float16)
