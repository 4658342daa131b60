"""The tables of the data stages together: recordings, labels, events, and each model's parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from skyfuse.pipeline.corpus.labels import read_labels
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import WHOLE
from skyfuse.pipeline.corpus.tables import read_table
from skyfuse.vocabulary import BACKGROUND, Sensor

SINGLE, DECLARED = "single", "declared"
FUSED, QUIET_SOUND, QUIET_SKY = SCORED_ONLY = "fused", "quiet_sound", "quiet_sky"
"""The kinds of event."""
TRAIN, VALIDATION, TEST = "train", "validation", "test"
RELEASE = "release"
INNER = "inner"
"""Starts the name of a model that serves only to teach and calibrate a fold's Transformer."""
SIMULATED = -1
"""In place of a recording or a fold."""
EVENT_WINDOWS, EVENT_TRACKS = 5, 4
"""The usual event, whose time and operations are reported. Each camera has so many tracks."""


class Member(NamedTuple):
    sensor: Sensor
    recording: int
    view: str = WHOLE


@dataclass(frozen=True)
class Corpus:
    classes: list[str]
    manifest: pd.DataFrame
    labels: pd.DataFrame
    events: pd.DataFrame
    splits: pd.DataFrame

    @classmethod
    def read(cls, classes: list[str], folder: Path) -> Self:
        known = read_manifest(folder / "manifest.csv"), read_labels(folder / "labels.csv")
        tables = (read_table(folder / name) for name in ("events.csv", "splits.csv"))
        return cls(classes, *known, *tables)

    @property
    def models(self) -> list[str]:
        return self.splits.model.unique().tolist()

    @property
    def whole_models(self) -> list[str]:
        """Those with a Transformer. The largest, which takes longest, comes first."""
        return sorted((name for name in self.models if not name.startswith(INNER)), reverse=True)

    @property
    def tested_models(self) -> list[str]:
        return [model for model in self.models if not model.startswith((RELEASE, INNER))]

    def members(self, model: str, part: str, *kinds: str) -> pd.DataFrame:
        """The rows of `events` that are of these kinds and in one part of a model's split."""
        chosen = self.splits.event[(self.splits.model == model) & (self.splits.part == part)]
        return self.events[self.events.event.isin(chosen) & self.events.kind.isin(kinds)]

    def recordings(self, model: str, *parts: str) -> list[int]:
        """The recordings in some parts of a model's split, each once."""
        return sorted({r for part in parts for r in self.members(model, part, SINGLE).recording})

    def unseen_by(self, model: str) -> dict[str, list[int]]:
        """Other models, each with those of this one's recordings that it never saw."""
        own, folds = self.recordings(model, TRAIN, VALIDATION), sorted(set(self.manifest.fold))
        tested = set(self.manifest.fold[self.recordings(model, TEST)])
        others = self.tested_models if model == RELEASE else inner_models(folds, *tested)
        return {name: sorted({*self.recordings(name, TEST)} & {*own}) for name in others}

    def simulated_for(self, model: str, rows: pd.DataFrame) -> pd.Series:
        """The labels of the simulated rows that have no real backdrop, or one of this model's."""
        tested = self.manifest.fold[self.recordings(model, TEST)]
        photo = (rows.recording == SIMULATED) & ~rows.fold.isin(tested)
        return rows.label[photo | rows.recording.isin(self.recordings(model, TRAIN))]


def inner_models(folds: Sequence[int], fold: int) -> dict[str, list[int]]:
    """Two models that each learn from half of the other folds, to be scored on the other half."""
    others = [each for each in folds if each != fold]
    halves = [others[::2], others[1::2]] if len(others) > 1 else []
    return {"-".join([INNER, *map(str, half)]): half for half in halves}


def network_order(classes: Sequence[str]) -> list[str]:
    """As a network has them: background, and then the flying classes."""
    return [BACKGROUND, *(name for name in classes if name != BACKGROUND)]
