"""Scores a model on long scenes with several targets, composed from its own test recordings."""

from collections.abc import Iterator, Sequence

import numpy as np

from skyfuse.engine.answer import replay
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.evaluation.answers import Row
from skyfuse.pipeline.sequences.scenes import Composer, Scene
from skyfuse.pipeline.sequences.streams import Stream
from skyfuse.sensors.common.windows import WINDOW_S

APART_S = 6
"""A class that no sensor shows for longer than this has left, and comes again."""


def long_scenes(composer: Composer, count: int) -> list[Scene]:
    """The same list for every seed."""
    rng = np.random.default_rng(0)
    return [
        composer.compose(rng, int(rng.integers(2, 4)))
        for _ in range(count * bool(composer.sensors))
    ]


def score_scenes(runtime: Runtime, scenes: Sequence[Scene], order: list[str]) -> Iterator[Row]:
    """For each scene and class: the stays that an event of that class overlaps, those that none
    does, and the events that overlap none."""
    for scene in scenes:
        sources = [stream.windows(sensor, scene.length_s) for sensor, stream in scene.sources]
        segments = replay(runtime, sources).verdict().segments
        every = Stream.joined([stream for _, stream in scene.sources])
        for number, label in enumerate(order[1:], 1):
            due_s = np.unique(every.due_s[every.labels == number])
            stays = np.split(due_s, np.flatnonzero(np.diff(due_s) > APART_S + WINDOW_S) + 1)
            events = [each for each in segments if each.label == label]
            overlap = np.array(
                [
                    [each.start_s < stay[-1] and each.end_s > stay[0] - WINDOW_S for each in events]
                    for stay in stays
                    if len(stay)
                ]
            ).reshape(len(stays) * bool(len(due_s)), len(events))
            found = overlap.any(axis=1)
            counts = {"found": found.sum(), "missed": (~found).sum()}
            yield {"label": label, **counts, "false": (~overlap.any(axis=0)).sum()}
