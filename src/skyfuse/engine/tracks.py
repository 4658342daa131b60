"""Follows the objects in one video, each with a label of its own. Past boxes are not kept."""

from dataclasses import dataclass

import numpy as np

from skyfuse.engine.looks import Look
from skyfuse.engine.odds import Scale, log_evidence, softmax
from skyfuse.engine.updates import Sighting
from skyfuse.sensors.video.records import Tracks
from skyfuse.sensors.video.trails import LONGEST_GAP_S, Joiner
from skyfuse.vocabulary import BACKGROUND

CLUTTER = 0.8
"""Likelier background than this is left out, so that it cannot lead a trail astray."""


@dataclass
class _Trail:
    evidence: np.ndarray
    crop: np.ndarray
    windows: int = 0
    clearest: float = -np.inf


class TrackKeeper:
    def __init__(self, source: int, scale: Scale, threshold: float) -> None:
        self._source, self._scale, self._threshold = source, scale, threshold
        self._joiner = Joiner()
        self._trails: dict[int, _Trail] = {}

    def add(self, look: Look) -> list[Sighting]:
        tracks, logits = look.opinion.features, look.opinion.row_logits
        if not isinstance(tracks, Tracks):
            return []
        flying = softmax(logits)[:, self._scale.classes.index(BACKGROUND)] < CLUTTER
        tracks, evidence = tracks[flying], log_evidence(logits[flying])
        # The joiner is not shown the windows without a target, so it has not seen its trails end.
        # If it ended them itself, the front ends would give stored models other inputs.
        self._joiner.open = {
            trail: boxes
            for trail, boxes in self._joiner.open.items()
            if look.span.start_s - boxes[-1, 0] <= LONGEST_GAP_S
        }
        sightings = []
        for piece in self._joiner.add(look.span, tracks.boxes):
            own, crop = evidence[piece.row], tracks.crops[piece.row, 1, 0].copy()
            trail = self._trails.setdefault(piece.trail, _Trail(np.zeros_like(own), crop))
            trail.evidence, trail.windows = trail.evidence + own, trail.windows + 1
            pooled = trail.evidence / trail.windows
            label, confidence = self._scale.name(pooled)
            if (clarity := own[self._scale.classes.index(label)]) > trail.clearest:
                trail.crop, trail.clearest = crop, clarity
            if (flies := self._scale.flies(pooled)) < self._threshold:
                label, confidence = BACKGROUND, 1 - flies
            sightings.append(
                Sighting(self._source, piece.trail, label, confidence, piece.boxes, trail.crop)
            )
        self._trails = {number: self._trails[number] for number in self._joiner.open}
        return sightings
