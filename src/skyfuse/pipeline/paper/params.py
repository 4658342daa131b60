"""The settings in paper/params.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from skyfuse.pipeline.params import BaseParams, Rate
from skyfuse.vocabulary import Settings

Pool = Annotated[int, Field(ge=1, le=1000)]
Split = Literal["sample", "recording", "scene"]


class Selection(Settings):
    leave_out: list[str]
    videos_per_label: Annotated[int, Field(ge=1)]
    across_scenes: bool
    validation_share: Annotated[float, Field(gt=0, le=0.5)]


class PaperSettings(Settings):
    pool: Pool = 20
    epochs: Annotated[int, Field(ge=1, le=10_000)] = 100
    batch: Annotated[int, Field(ge=1, le=4096)] = 8
    learning_rate: Rate = 1e-4


class PaperParams(BaseParams):
    ingest: Selection
    per_sensor: Annotated[int, Field(ge=1, le=100_000)]
    split_by: Split
    train: PaperSettings
    pool_for_splits: Pool
