"""What one track has lately shown: the objects in it, and enough of it for a snapshot."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from skyfuse.engine.odds import log_evidence
from skyfuse.engine.updates import Reading, Sighting
from skyfuse.output.drawing import draw_box, drawn_size
from skyfuse.output.gaps import longest_step_s
from skyfuse.output.spectrogram import Spectrogram, spectrogram
from skyfuse.read import Block, Placement, Radar, Source, Video
from skyfuse.read.sound import ArraySound
from skyfuse.site.inbox import Channel
from skyfuse.site.settings import SourceSettings
from skyfuse.site.store.tracks import thinned
from skyfuse.vocabulary import BACKGROUND, DRONE

MOST_TRACKS = 128
"""Of more tracks, drones and the surest are kept."""
HEARD_S, READ_S = 6, 600
"""A sensor's opinion is of its last ten minutes at most."""
LATEST_PX = 960


@dataclass
class _Trail:
    label: str
    confidence: float
    boxes: np.ndarray
    """Rows of (time on the sky's clock, x, y, w, h), in displayed pixels."""


class Witness:
    def __init__(
        self,
        channel: Channel,
        source: Source,
        settings: SourceSettings,
        rate: int,
        placement: Placement | None,
    ) -> None:
        self.channel, self.take, self.source, self.settings = (
            channel,
            channel.take,
            source,
            settings,
        )
        self._rate, self._placement = rate, placement
        self._trails: dict[int, _Trail] = {}
        self._heard: deque[Block] = deque()
        self._read: dict[float, Reading] = {}

    def add(self, block: Block) -> None:
        if self._placement:
            return
        self._heard.append(block)
        while self._heard[0].time_s < block.time_s - HEARD_S or (
            self._heard[0].samples.shape[1:] != block.samples.shape[1:]
        ):
            self._heard.popleft()

    def read(self, reading: Reading) -> None:
        self._read[reading.span.start_s] = reading
        while (oldest_s := next(iter(self._read))) < reading.span.start_s - READ_S:
            del self._read[oldest_s]

    def evidence(self, start_s: float, end_s: float) -> np.ndarray | None:
        """Of the windows of that time in which it had the target, or else of all of them."""
        during = [each for at_s, each in self._read.items() if start_s - 1e-6 <= at_s < end_s]
        own = [each for each in during if each.shows_target] or during
        return log_evidence(np.array([each.logits for each in own])).mean(axis=0) if own else None

    def sight(self, sighting: Sighting) -> None:
        assert self._placement and isinstance(self.source, Video)
        size = self.source.width, self.source.height
        shown = self._placement.displayed(sighting.boxes[:, 1:], *size)
        boxes = np.hstack([sighting.boxes[:, :1], shown])
        if earlier := self._trails.get(sighting.track):
            boxes = thinned(np.vstack([earlier.boxes, boxes]))
        self._trails[sighting.track] = _Trail(sighting.label, sighting.confidence, boxes)
        if len(self._trails) > MOST_TRACKS:
            del self._trails[min(self._trails, key=lambda number: _worth(self._trails[number]))]

    def forget(self, until_s: float) -> None:
        self._trails = {n: own for n, own in self._trails.items() if own.boxes[-1, 0] >= until_s}

    def tracks(self, start_s: float, end_s: float, zero_s: float) -> list[dict[str, Any]]:
        """Those of that time, with their own times counted from `zero_s`."""
        found = []
        for trail in self._flying():
            boxes = trail.boxes[(trail.boxes[:, 0] >= start_s - 1e-6) & (trail.boxes[:, 0] < end_s)]
            if len(boxes):
                boxes = (boxes - (zero_s, 0, 0, 0, 0)).round(2).tolist()
                said = {"label": trail.label, "confidence": round(trail.confidence, 6)}
                assert isinstance(self.source, Video)
                size = [self.source.width, self.source.height]
                found.append({"source": self.take.source, **said, "size": size, "boxes": boxes})
        return found

    def worth_showing(self) -> int:
        """Most for a picture with a box, then for any picture."""
        return bool(self._placement and self.channel.stills) + bool(self._flying())

    def snapshot(self) -> bytes | None:
        """A JPEG: the picture with its boxes, or else a spectrogram."""
        if isinstance(self.source, Video):
            picture = self._picture(self.source)
        else:
            picture = self._spectrogram()
        return None if picture is None else cv2.imencode(".jpg", picture)[1].tobytes()

    def latest(self) -> bytes | None:
        """A JPEG with no boxes."""
        picture = None
        if not isinstance(video := self.source, Video):
            picture = self._spectrogram(least_s=2)
        elif self.channel.stills:
            scale = min(LATEST_PX / max(video.width, video.height), 1)
            size = drawn_size(round(video.width * scale), round(video.height * scale))
            picture = video.in_colour(self.channel.stills[-1][1], *size)[..., ::-1]
        return None if picture is None else cv2.imencode(".jpg", picture)[1].tobytes()

    def _flying(self) -> list[_Trail]:
        return [trail for trail in self._trails.values() if trail.label != BACKGROUND]

    def _picture(self, video: Video) -> np.ndarray | None:
        stills = [
            (self.take.start_s + time_s, frame) for time_s, frame in self.channel.stills.copy()
        ]
        if not stills:
            return None
        best = max(self._flying(), key=_worth, default=None)

        def apart_s(trail: _Trail | None, time_s: float) -> np.ndarray:
            return np.abs(trail.boxes[:, 0] - time_s).round(2) if trail else np.zeros(1)

        time_s, frame = min(reversed(stills), key=lambda still: apart_s(best, still[0]).min())
        size = drawn_size(video.width, video.height)
        picture = video.in_colour(frame, *size).copy()
        for trail in self._flying():
            if (apart := apart_s(trail, time_s)).min() < longest_step_s() / 2:
                box = trail.boxes[apart.argmin(), 1:] * size[0] / video.width
                # More labels would hide what they name.
                text = f"{trail.label} {trail.confidence:.0%}" if trail is best else ""
                draw_box(picture, box, trail.label, text)
        return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)

    def _spectrogram(self, least_s: float = 0.5) -> np.ndarray | None:
        if sum(len(block.samples) for block in self._heard) < self._rate * least_s:
            return None
        samples = np.concatenate([block.samples for block in self._heard])
        is_radar = isinstance(self.source, Radar)
        part = Radar(samples, self._rate) if is_radar else ArraySound(samples, self._rate)
        return coloured(spectrogram(part, len(samples) / self._rate, lambda done_s, total_s: None))


def coloured(heard: Spectrogram) -> np.ndarray:
    """BGR, as OpenCV saves it."""
    return cv2.applyColorMap(cv2.resize(heard.levels, (640, 360)), cv2.COLORMAP_MAGMA)


def _worth(trail: _Trail) -> tuple[bool, bool, float]:
    return trail.label == DRONE, trail.label != BACKGROUND, trail.confidence
