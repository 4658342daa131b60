"""What a monitor reports as its streams go by."""

from typing import Literal, NamedTuple

import numpy as np

from skyfuse.engine.results import Segment
from skyfuse.sensors.common.windows import Span


class Change(NamedTuple):
    """A segment starts, goes on or ends. Its label and confidence are final at its end."""

    type: Literal["start", "update", "end"]
    id: int
    time_s: float
    """The end of the window that brought it about."""
    segment: Segment
    sources: tuple[int, ...]
    """Those that have noticed the target."""
    evidence: np.ndarray


class Reading(NamedTuple):
    """The logits of one main window: of one source, or of several that see a target, fused."""

    span: Span
    sources: tuple[int, ...]
    logits: np.ndarray
    shows_target: bool = False
    """A window is read once as it comes, and again if it proves to be part of a segment."""


class Sighting(NamedTuple):
    """One more piece of a track, with the verdict on all of it so far."""

    source: int
    track: int
    label: str
    confidence: float
    boxes: np.ndarray
    """Rows of (time_s, x, y, w, h), in the pixels of the frames that were pushed."""
    crop: np.ndarray


Update = Change | Reading | Sighting
