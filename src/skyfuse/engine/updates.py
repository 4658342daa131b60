"""What a monitor reports as its streams go by."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from skyfuse.sensors.common.windows import Span
from skyfuse.vocabulary import Sensor


@dataclass(frozen=True)
class Segment:
    """An event: a stretch of time in which something flies. Segments may overlap."""

    start_s: float
    end_s: float
    label: str
    confidence: float
    count: int = 1
    """The most targets that one camera has had in view at once."""
    tracks: tuple[int, ...] = ()
    """The ids of its tracks."""


class Change(NamedTuple):
    """An event starts, goes on or ends. Its label and confidence are final at its end."""

    type: Literal["start", "update", "end"]
    id: int
    time_s: float
    """The end of the window that brought it about."""
    segment: Segment
    sources: tuple[int, ...]
    """Those that have noticed its targets."""
    probabilities: np.ndarray
    said: dict[Sensor, np.ndarray]
    """The probabilities that each sensor gave by itself meanwhile."""


class Reading(NamedTuple):
    """The probabilities of one source's foremost token in one main window."""

    span: Span
    source: int
    fused: np.ndarray
    alone: np.ndarray


class Sighting(NamedTuple):
    """More boxes of a target's track, with the verdict on all of it so far."""

    source: int
    track: int
    """Its id, which no other track of the sky has."""
    label: str
    confidence: float
    boxes: np.ndarray
    """Rows of (time_s, x, y, w, h), in the pixels of the frames that were pushed."""
    crop: np.ndarray | None


Update = Change | Reading | Sighting
