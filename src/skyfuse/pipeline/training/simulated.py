"""Simulated rows for training, made by the same feature code as real ones."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np

from skyfuse.pipeline.simulate import radar, shapes, sound
from skyfuse.sensors.front_end import Kind
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.rows import Rows
from skyfuse.sensors.video.patches import unit_contrast
from skyfuse.sensors.video.settings import CROP_PX
from skyfuse.sensors.windows import WINDOW_S, Span
from skyfuse.vocabulary import BACKGROUND

LABELS = {
    "track": shapes.LABELS,
    # Background is many things, so it gets a triple share.
    "sound": (BACKGROUND, BACKGROUND, *sound.LABELS),
    "radar": (BACKGROUND, *radar.LABELS),
}


@dataclass(frozen=True, eq=False)
class Shapes(Rows):
    """All that is simulated of a track."""

    crops: Annotated[np.ndarray, 2, CROP_PX, CROP_PX]


@dataclass
class Simulated:
    labels: np.ndarray = field(default_factory=lambda: np.array([], str))
    rows: Rows = field(default_factory=Shapes.zeros)

    @cached_property
    def places(self) -> dict[str, np.ndarray]:
        return {label: np.flatnonzero(self.labels == label) for label in set(self.labels)}


def simulate(
    kind: Kind, classes: list[str], count: int, features: FeatureSettings, rng: np.random.Generator
) -> Simulated:
    known = [label for label in LABELS[kind] if label in classes]
    if not count or not known:
        return Simulated()
    labels = np.resize(known, count)
    if kind == "track":
        crops = np.stack([shapes.simulate_crops(label, rng) for label in labels])
        return Simulated(labels, Shapes(unit_contrast(crops, 1)))
    front_end = features.front_end("audio" if kind == "sound" else "radar")
    if kind == "sound":
        signals = (sound.simulate_sound(n, WINDOW_S, front_end.rate, rng)[:, None] for n in labels)
    else:
        lengths = rng.choice([1, 2], count) * front_end.rate
        signals = (radar.simulate_phase(*each, rng) for each in zip(labels, lengths, strict=True))
    measured = front_end.features.joined([front_end.describe(signal) for signal in signals])
    return Simulated(labels, front_end.normalize(Span(0, WINDOW_S, 0), measured))
