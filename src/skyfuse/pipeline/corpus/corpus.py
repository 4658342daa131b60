"""The outputs of the data stages, together."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from skyfuse.pipeline.corpus.events import SINGLE
from skyfuse.pipeline.corpus.splits import INNER, RELEASE
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.corpus.truth import Truth, track_truth


@dataclass(frozen=True)
class Corpus:
    classes: list[str]
    manifest: pd.DataFrame
    labels: pd.DataFrame
    features: Store
    inputs: Store
    events: pd.DataFrame
    splits: pd.DataFrame

    @property
    def models(self) -> list[str]:
        return self.splits.model.unique().tolist()

    @property
    def tested_models(self) -> list[str]:
        return [model for model in self.models if not model.startswith((RELEASE, INNER))]

    @cached_property
    def truth(self) -> Truth:
        return track_truth(self.features, self.labels)

    def members(self, model: str, part: str, *kinds: str) -> pd.DataFrame:
        """The rows of `events` that are of these kinds and in one part of a model's split."""
        chosen = self.splits.event[(self.splits.model == model) & (self.splits.part == part)]
        return self.events[self.events.event.isin(chosen) & self.events.kind.isin(kinds)]

    def recordings(self, model: str, *parts: str) -> list[int]:
        """The recordings in some parts of a model's split, each once."""
        return sorted({r for part in parts for r in self.members(model, part, SINGLE).recording})
