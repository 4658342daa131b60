"""An event, as it is stored and as it is shown."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal


def utc_text(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def event_id(start: float, mark: str) -> str:
    return f"{datetime.fromtimestamp(start, UTC):%Y%m%dT%H%M%SZ}-{mark}"


@dataclass
class Event:
    """One pass. Times are seconds since 1970, UTC, and paths start from the store."""

    id: str
    sky: str
    start: float
    end: float
    label: str
    confidence: float
    model: str
    """The SHA-256 of the model file."""
    state: Literal["open", "ended", "interrupted"] = "open"
    sources: list[str] = field(default_factory=list)
    sensors: list[str] = field(default_factory=list)
    tracks: list[dict[str, Any]] = field(default_factory=list)
    file: str | None = None
    start_s: float = 0.0
    """From the start of its file, or of its first source's connection."""
    said: dict[str, dict[str, float]] = field(default_factory=dict)
    """The probabilities that each sensor gave by itself."""
    count: int = 1
    """The most targets that one camera had in view at once."""
    verifier: str | None = None
    """The name of the one that its sky's cameras were judged with."""
    review: str | None = None
    """The label that the user gave it."""
    snapshot: str | None = None
    clips: list[dict[str, Any]] = field(default_factory=list)

    def to_dict(self, store: Path) -> dict[str, Any]:
        clips = [
            clip | {"path": str(store / clip["path"]), "start": utc_text(clip["start"])}
            for clip in self.clips
        ]
        return asdict(self) | {
            "start": utc_text(self.start),
            "end": utc_text(self.end),
            "confidence": round(self.confidence, 6),
            "start_s": round(self.start_s, 3),
            "end_s": round(self.start_s + self.end - self.start, 3),
            "snapshot": self.snapshot and str(store / self.snapshot),
            "clip": clips[0]["path"] if clips else None,
            "clips": clips,
        }
