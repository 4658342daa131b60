"""What a site file may say. docs/watch.md explains each setting."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, FilePath, SecretStr, field_validator

from skyfuse.site.addresses import Kind, kind_of
from skyfuse.vocabulary import DRONE, Sensor, Settings

SITE_VERSION = 1
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


def _polygon(area: list) -> list[tuple[float, float]]:
    if len(area) == 2:
        (left, top), (right, bottom) = area
        return [(left, top), (right, top), (right, bottom), (left, bottom)]
    return area


Area = Annotated[list[tuple[Share, Share]], Field(min_length=2), AfterValidator(_polygon)]
"""Corners, in shares of the picture's width and height. Two are those of a rectangle."""


class SourceSettings(Settings):
    url: SecretStr
    sky: str | None = None
    sensor: Sensor | None = None
    sound: bool = True
    masks: list[Area] = Field(default_factory=list)
    thresholds: dict[str, Share] = Field(default_factory=dict)
    rate: Positive | None = None
    verify_tls: bool = True
    time_zone: ZoneInfo | None = None
    silent_s: Positive = 900

    @field_validator("url")
    @classmethod
    def _is_known(cls, url: SecretStr) -> SecretStr:
        kind_of(url.get_secret_value())
        return url

    @property
    def address(self) -> str:
        return self.url.get_secret_value()

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.address)


class MqttSettings(Settings):
    host: Annotated[str, Field(pattern=r"^[\w.:-]+$")]
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    topic: Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")] = "skyfuse"
    discovery: Annotated[str, Field(pattern=r"^[\w/-]*$")] = "homeassistant"


class AlertSettings(Settings):
    labels: list[str] = Field(default_factory=lambda: [DRONE])
    faults: bool = True
    cool_down_s: Annotated[float, Field(ge=0)] = 60
    notify: list[SecretStr] = Field(default_factory=list)
    mqtt: MqttSettings | None = None
    ca_file: FilePath | None = None


class ClipSettings(Settings):
    max_gb: Annotated[float, Field(ge=0)] = 5
    max_days: Positive = 30


class ReviewSettings(Settings):
    listen: str | None = None
    password: SecretStr | None = None


class Site(Settings):
    version: Literal[1] = 1
    store: Path = Path("skyfuse-store")
    model: Path | None = None
    verifier: str | None = None
    sources: Annotated[dict[str, SourceSettings], Field(min_length=1)]
    alerts: AlertSettings = AlertSettings()
    clips: ClipSettings = ClipSettings()
    review: ReviewSettings = ReviewSettings()

    @property
    def skies(self) -> dict[str, list[str]]:
        """The sources that are fused. One that names no sky has its own."""
        skies: dict[str, list[str]] = {}
        for name, source in self.sources.items():
            skies.setdefault(source.sky or name, []).append(name)
        return skies
