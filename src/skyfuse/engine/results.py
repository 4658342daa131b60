"""What a prediction returns."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skyfuse.engine.updates import Change, Segment
from skyfuse.vocabulary import RateOrigin, Sensor

Progress = Callable[[float, float | None], None]
"""Is told the seconds that are done, and the seconds in all if they are known."""


class Box(NamedTuple):
    """Where a target is at one moment: its top left corner and size, in displayed pixels."""

    time_s: float
    x: float
    y: float
    w: float
    h: float


@dataclass(frozen=True)
class Track:
    """One flying object, followed through one video."""

    label: str
    confidence: float
    boxes: list[Box]
    input: int
    """Position of the video in `Prediction.inputs`."""
    crop: np.ndarray = field(repr=False, compare=False)
    """A small grey picture of the object, uint8."""
    picture: int = 0
    """Which of that file's picture tracks, where it has several."""
    id: int = 0
    """It counts a prediction's tracks from 1."""


@dataclass(frozen=True)
class Rate:
    """The steps a second that a radar recording or a bare video stream was judged at."""

    input: int
    """Position of the recording in `Prediction.inputs`."""
    hertz: float
    origin: RateOrigin
    sensor: Sensor = "radar"


@dataclass(frozen=True)
class Note:
    """What was left out of a recording, or was amiss in it."""

    input: int
    text: str


@dataclass(frozen=True)
class Timeline:
    """Class probabilities window by window; columns follow `Prediction.probabilities`."""

    edges_s: np.ndarray
    """Window i lasts from `edges_s[i]` to `edges_s[i + 1]`."""
    fused: np.ndarray
    """NaN during a gap in the recordings."""
    alone: dict[Sensor, np.ndarray]
    """What each sensor said by itself; NaN in windows after its recording has ended."""


@dataclass(frozen=True)
class Prediction:
    """The answer for one recording, or for several that form one event."""

    inputs: list[str]
    sensors: list[Sensor]
    duration_s: float
    """0 for a still picture."""
    label: str
    probabilities: dict[str, float]
    segments: list[Segment]
    tracks: list[Track]
    alone: dict[Sensor, dict[str, float]]
    """The probabilities that each sensor gives by itself."""
    timeline: Timeline = field(repr=False, compare=False)
    rates: list[Rate] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    verifier: str | None = None
    """The name of the one that the cameras were judged with."""
    changes: list[Change] = field(default_factory=list, repr=False, compare=False)
    """The engine's last word on each segment, from which a store's event is made."""

    def to_dict(self) -> dict[str, Any]:
        """The record that `skyfuse predict --json` prints."""
        return {
            "inputs": self.inputs,
            "sensors": self.sensors,
            "duration_s": round(self.duration_s, 3),
            "label": self.label,
            "probabilities": {name: round(p, 6) for name, p in self.probabilities.items()},
            "verifier": self.verifier,
            "segments": [
                {
                    "start_s": round(segment.start_s, 3),
                    "end_s": round(segment.end_s, 3),
                    "label": segment.label,
                    "confidence": round(segment.confidence, 6),
                    "count": segment.count,
                    "tracks": list(segment.tracks),
                }
                for segment in self.segments
            ],
            "tracks": [
                {
                    "id": track.id,
                    "input": track.input,
                    "label": track.label,
                    "confidence": round(track.confidence, 6),
                    "boxes": [[round(value, 3) for value in box] for box in track.boxes],
                }
                for track in self.tracks
            ],
            "rates": [asdict(rate) for rate in self.rates],
            "notes": [asdict(note) for note in self.notes],
        }
