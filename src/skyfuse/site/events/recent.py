"""What one picture or sound of a source has lately shown: its tracks, and enough for a snapshot."""

from collections import deque
from collections.abc import Collection

import numpy as np

from skyfuse.engine.updates import Segment, Sighting
from skyfuse.output.drawing import drawn_size
from skyfuse.read import Block, Placement, Radar, Source, Video
from skyfuse.read.sound import ArraySound
from skyfuse.site.events.snapshots import Track, apart_s, of_spectra, surest, with_boxes
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.inbox import Channel
from skyfuse.site.store.tracks import thinned
from skyfuse.vocabulary import DRONE

MOST_TRACKS = 128
"""Of more tracks, drones and the surest are kept."""
HEARD_S, LATEST_PX = 6, 960


class Recent:
    def __init__(
        self,
        channel: Channel,
        source: Source,
        settings: SourceSettings,
        rate: float,
        placement: Placement | None,
    ) -> None:
        self.channel, self.take = channel, channel.take
        self.source, self.settings, self._rate, self._placement = source, settings, rate, placement
        self._tracks: dict[int, Sighting] = {}
        """With all their boxes, on the sky's clock and in displayed pixels."""
        self._heard: deque[Block] = deque()

    def add(self, block: Block) -> None:
        if self._placement:
            return
        self._heard.append(block)
        while self._heard[0].time_s < block.time_s - HEARD_S or (
            self._heard[0].samples.shape[1:] != block.samples.shape[1:]
        ):
            self._heard.popleft()

    def sight(self, sighting: Sighting) -> None:
        assert self._placement and isinstance(self.source, Video)
        size = self.source.width, self.source.height
        shown = self._placement.displayed(sighting.boxes[:, 1:], *size)
        boxes = np.hstack([sighting.boxes[:, :1], shown])
        if earlier := self._tracks.get(sighting.track):
            boxes = np.vstack([earlier.boxes, boxes[boxes[:, 0] > earlier.boxes[-1, 0]]])
        self._tracks[sighting.track] = sighting._replace(boxes=thinned(boxes))
        if len(self._tracks) > MOST_TRACKS:
            least = min(self._tracks.values(), key=lambda t: (t.label == DRONE, t.confidence))
            del self._tracks[least.track]

    def forget(self, ids: Collection[int]) -> None:
        self._tracks = {number: own for number, own in self._tracks.items() if number not in ids}

    def tracks(self, segment: Segment, zero_s: float) -> list[Track]:
        """An event's, with their times counted from `zero_s`."""
        found = []
        for track in (self._tracks[each] for each in segment.tracks if each in self._tracks):
            times_s = track.boxes[:, 0] + 1e-6
            if len(boxes := track.boxes[(times_s > segment.start_s) & (times_s < segment.end_s)]):
                assert isinstance(self.source, Video)
                own = {"id": track.track, "source": self.take.source, "label": track.label}
                own |= {"confidence": round(track.confidence, 6)}
                own |= {"size": [self.source.width, self.source.height]}
                found.append(own | {"boxes": (boxes - (zero_s, 0, 0, 0, 0)).round(2).tolist()})
        return found

    def worth_showing(self, segment: Segment) -> int:
        """Most for a picture with a box, then for any picture."""
        has_box = not self._tracks.keys().isdisjoint(segment.tracks)
        return bool(self._placement and self.channel.stills) + has_box

    def snapshot(self, segment: Segment) -> bytes | None:
        if not isinstance(video := self.source, Video):
            return self._spectrogram(least_s=0.5)
        if not (stills := list(reversed(self.channel.stills.copy()))):
            return None
        best = surest(tracks := self.tracks(segment, self.take.start_s))
        time_s, frame = min(stills, key=lambda each: apart_s(best, each[0]).min() if best else 0)
        picture = video.in_colour(frame, *drawn_size(video.width, video.height))
        return with_boxes(picture, tracks, time_s)

    def latest(self) -> bytes | None:
        """A JPEG with no boxes."""
        if not isinstance(video := self.source, Video):
            return self._spectrogram(least_s=2)
        if not self.channel.stills:
            return None
        scale = min(LATEST_PX / max(video.width, video.height), 1)
        size = drawn_size(round(video.width * scale), round(video.height * scale))
        return with_boxes(video.in_colour(self.channel.stills[-1][1], *size), [], 0)

    def _spectrogram(self, least_s: float) -> bytes | None:
        if sum(len(block.samples) for block in self._heard) < self._rate * least_s:
            return None
        samples = np.concatenate([block.samples for block in self._heard])
        kind = Radar if isinstance(self.source, Radar) else ArraySound
        return of_spectra(kind(samples, self._rate), len(samples) / self._rate)
