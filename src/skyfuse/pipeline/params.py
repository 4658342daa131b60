"""All settings of the pipeline, checked together so that a slip is found before any long work."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, ValidationError, field_validator

from skyfuse.engine.model_file import Persistence
from skyfuse.engine.verifier.pin import Pin
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import BACKGROUND, Settings, SkyfuseError

Steps = Annotated[int, Field(ge=0, le=10_000_000)]
Rate = Annotated[float, Field(gt=0, le=1)]
Attended = Literal["time", "neighbours", "sensors"]


class IngestSettings(Settings):
    public: bool = True
    # Beside the public recordings, own scenes join the catalogue's folds instead.
    folds: int = Field(default=3, ge=2, le=20)
    validation_share: float = Field(default=0.12, ge=0, le=0.5)
    # Whether what `predict --out` wrote counts as labels.
    predictions: bool = False
    leave_out: list[str] = Field(default_factory=list)


class ReplicateSettings(Settings):
    balance: bool = True
    background_sounds: Annotated[int, Field(ge=1, le=100)] = 4
    """Times as many as of another class, since everyday sound is far more varied."""


class FuseSettings(Settings):
    for_scoring: Annotated[int, Field(ge=0, le=10_000)] = 50
    long_scenes: Annotated[int, Field(ge=0, le=100_000)] = 300


class SplitSettings(Settings):
    only_fold: Annotated[int, Field(ge=0)] | None = None


class ExtractSettings(Settings):
    sensors: FeatureSettings = FeatureSettings()


class SimulateSettings(Settings):
    sound: Annotated[int, Field(ge=0, le=200_000)] = 12_000
    radar: Annotated[int, Field(ge=4, le=100_000)] = 3000
    """Never none: no recording shows a radar's background."""


class PretrainSteps(Settings):
    backbone: Steps = 3600
    sound: Steps = 2700


class PretrainSettings(Settings):
    backbone: str | None = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
    verifier: Pin | None = None
    views: Annotated[int, Field(ge=2, le=10_000)] = 80
    portraits: Annotated[int, Field(ge=100, le=1_000_000)] = 90_000
    steps: PretrainSteps = PretrainSteps()


class ComposeSettings(Settings):
    scenes: Annotated[int, Field(ge=0, le=100_000)] = 1800


class StepSettings(Settings):
    objectness: Steps = 1000
    track: Steps = 900
    sound: Steps = 300
    radar: Steps = 400
    fusion: Steps = 1000


class EncoderSettings(Settings):
    """Each names a file in that sensor's folder of networks."""

    camera: str = "two_heads"
    audio: str = "harmonics"
    radar: str = "doppler"


class TrainSettings(Settings):
    encoders: EncoderSettings = EncoderSettings()
    steps: StepSettings = StepSettings()
    batch: Annotated[int, Field(ge=8, le=4096)] = 64
    learning_rate: Rate = 4e-3
    augment: bool = True
    motion: bool = True
    attends: list[Attended] = Field(default_factory=lambda: list(get_args(Attended)))


class DecideSettings(Persistence):
    """The costs choose a model's threshold. The rest goes into its file as it is."""

    false_alarm: Annotated[float, Field(gt=0, le=1000)] = 1
    false_drone: Annotated[float, Field(gt=0, le=1000)] = 3


class EvaluateSettings(Settings):
    resamples: Annotated[int, Field(ge=10, le=100_000)] = 1000


class KLSettings(Settings):
    bins: Annotated[int, Field(ge=2, le=10_000)] = 100
    smoothing: Annotated[float, Field(gt=0, lt=1)] = 1e-10


class RobustnessSettings(Settings):
    clips_per_class: Annotated[int, Field(ge=0, le=10_000)] = 9
    drones: Annotated[int, Field(ge=0, le=10_000)] = 18
    seconds: Annotated[float, Field(ge=2, le=600)] = 6


class BaseParams(Settings):
    """What the default pipeline shares with the paper's."""

    seed: Annotated[int, Field(ge=0, lt=2**31)]
    classes: list[str]
    evaluate: EvaluateSettings
    kl: KLSettings

    @field_validator("classes")
    @classmethod
    def _usable(cls, classes: list[str]) -> list[str]:
        if BACKGROUND not in classes or len(set(classes)) != len(classes) or len(classes) < 2:
            raise ValueError(f"list {BACKGROUND} and at least one other class, each once")
        if odd := [name for name in classes if not re.fullmatch(r"\w[\w -]*", name)]:
            raise ValueError(f"use only letters, digits, spaces and dashes, unlike {odd[0]!r}")
        return classes

    @classmethod
    def checked(cls, values: Any) -> Self:
        try:
            # Strictly, or `true` would pass for 1.
            return cls.model_validate(values, strict=True)
        except ValidationError as error:
            faults = (
                f"  {'.'.join(map(str, fault['loc'])) or 'the file'}: "
                + ("no such parameter" if fault["type"] == "extra_forbidden" else fault["msg"])
                for fault in error.errors()
            )
            raise SkyfuseError("Wrong parameters:\n" + "\n".join(faults)) from None


class Params(BaseParams):
    ingest: IngestSettings
    replicate: ReplicateSettings
    extract: ExtractSettings
    simulate: SimulateSettings
    pretrain: PretrainSettings
    compose: ComposeSettings
    fuse: FuseSettings
    split: SplitSettings
    train: TrainSettings
    decide: DecideSettings
    robustness: RobustnessSettings

    @field_validator("train")
    @classmethod
    def _encoders_exist(cls, train: TrainSettings) -> TrainSettings:
        for group, name in train.encoders:
            folder = Path(__file__).parent / "encoders" / group / "networks"
            if name not in (known := sorted(path.stem for path in folder.glob("[!_]*.py"))):
                raise ValueError(f"encoders.{group} is {name!r}, but there are {', '.join(known)}")
        return train
