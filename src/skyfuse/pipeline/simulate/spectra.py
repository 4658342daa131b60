"""Simulates sound and radar rows for training, through the same front ends as real ones."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.corpus import SIMULATED
from skyfuse.pipeline.corpus.store import StoreWriter, compact
from skyfuse.pipeline.simulate import radar
from skyfuse.pipeline.simulate.sounds import mixing
from skyfuse.pipeline.workers import each_result
from skyfuse.read import Radar
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import WINDOW_S, Span
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import BACKGROUND, DRONE, Kind

LABELS: dict[Kind, tuple[str, ...]] = {
    # Background is many things, and drones come in many sizes.
    "sound": (*[BACKGROUND] * 3, DRONE, *mixing.LABELS),
    "radar": (BACKGROUND, *radar.LABELS),
}
ROWS_A_JOB = 250


def simulate_spectra(
    kind: Kind, count: int, classes: list[str], features: FeatureSettings, seed: int, out: Path
) -> None:
    """The store's table has a line for each row."""
    wanted = [each for each in LABELS[kind] if each in classes]
    labels = np.resize(wanted, count).tolist()
    jobs = [
        (kind, labels[start : start + ROWS_A_JOB], start) for start in range(0, count, ROWS_A_JOB)
    ]
    with StoreWriter(out) as store:
        for rows in each_result("Simulating", partial(_simulate, features, seed), jobs):
            store.append(kind, compact(rows))
        store.windows = pd.DataFrame({"label": labels, "fold": SIMULATED, "recording": SIMULATED})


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
    return front_end.normalize(Span(0, WINDOW_S, 0), rows)
