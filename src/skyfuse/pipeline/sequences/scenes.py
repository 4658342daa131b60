"""Composes long scenes from the tokens of separate recordings. They are simulated.

Targets come and go, alone and together, before empty skies, streets, snow and marks. Sensors are
drawn without regard to the classes, so their presence cannot give one away.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from skyfuse.engine.tokens import AGE, SIZE, TRAVEL, UNDESCRIBED, VELOCITY, measures_of
from skyfuse.pipeline.corpus.corpus import Corpus, Member, network_order
from skyfuse.pipeline.corpus.store import CLUTTERED, EMPTY, FARTHER, STILL, WHOLE
from skyfuse.pipeline.sequences.faults import Faults
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.pipeline.sequences.streams import CLUTTER, UNSURE, Stream
from skyfuse.sensors.front_ends import INPUTS
from skyfuse.sensors.video.settings import KEYS
from skyfuse.vocabulary import BACKGROUND, CAMERAS, DRONE, Sensor

PRESENT: dict[Sensor, float] = {"thermal": 0.5, "visible": 0.5, "audio": 0.5, "radar": 0.25}
NOTICES, FLOCKS, MARKS, HOVERS = 0.8, 0.1, 0.25, 0.15
TARGETS = (0, 1, 1, 1, 1, 2, 2, 3)
VIEWS = {WHOLE: 0.6, FARTHER: 0.25, CLUTTERED: 0.15}
BACKDROPS = {EMPTY: 0.35, WHOLE: 0.35, CLUTTERED: 0.3}
LONGEST_S = 36
APART = 0.15
"""The share of scenes in which each sensor notices other things, at the same moments."""
UNMOVED, UNMOVED_S = 0.4, (11, 14)
"""What has not travelled so many of its own lengths is clutter, from some time between these."""
DECLARED = 0.2
"""The share of real events, where the user has declared any."""
PICTURES, UNVERIFIED, FAULTS, GREY = 0.2, 0.3, 0.4, 0.15
"""In training: the share of scenes that are a still picture; and of cameras that have no verifier,
that have one more track with a fault of the encoder's, and that are taken for thermal."""
HOVERING = (DRONE, "helicopter")


class Scene(NamedTuple):
    length_s: int
    sources: list[tuple[Sensor, Stream]]


class Composer:
    """`recordings` lists those that each encoder never saw.

    Scenes that are only scored have no marks or hovering of our own making.
    """

    def __init__(
        self, corpus: Corpus, recordings: Mapping[StoredTokens, Sequence[int]], to_train: bool
    ) -> None:
        self._to_train, self._declared = to_train, list[Scene]()
        self._pictures = list[Stream]()
        self.order = network_order(corpus.classes)
        piles: dict[tuple[Sensor, str, str], list[tuple[Stream, str]]] = {}
        for stored, own in recordings.items():
            for row in corpus.manifest.loc[own].itertuples():
                for view in (*VIEWS, EMPTY):
                    if windows := list(stored.labelled(Member(row.sensor, row.Index, view))):
                        key = row.sensor, BACKGROUND if view == EMPTY else row.label, view
                        piles.setdefault(key, []).append(
                            (Stream.of(windows, self.order), row.scene)
                        )
                stills = stored.labelled(Member(row.sensor, row.Index, STILL)) if to_train else ()
                self._pictures += [Stream.of([own], self.order) for own in stills if len(own[1])]
            for _, rows in corpus.manifest.loc[own].query("event != ''").groupby("event"):
                members = map(Member, rows.sensor, rows.index)
                heard = [(m.sensor, Stream.of(stored.labelled(m), self.order)) for m in members]
                self._declared.append(Scene(LONGEST_S, heard))
            quiet = [_one_token(each) for each in stored.encoded["radar"].quiet]
            piles.setdefault(("radar", BACKGROUND, WHOLE), []).extend((each, "") for each in quiet)
        self._piles = {key: _weighted(pile) for key, pile in piles.items() if pile}
        self.sensors = [s for s in PRESENT if any(key[0] == s for key in self._piles)]
        self._flying = sorted({label for _, label, _ in self._piles} - {BACKGROUND})
        tracks = [s for key, (own, _) in self._piles.items() for s in own if key[0] in CAMERAS]
        every = Stream.joined(tracks or [_one_token(np.zeros(len(self.order) - 1))])
        old = every.measures[:, AGE] > 5
        self._still = every.only(old & (every.measures[:, TRAVEL] < UNMOVED / 2))
        self._convincing = every.only((every.labels > CLUTTER) & (every.flies > 0))
        self._faults = Faults(tracks if to_train else [])

    def compose(self, rng: np.random.Generator, targets: int | None = None) -> Scene:
        if self._to_train and self._declared and rng.random() < DECLARED:
            return self._declared[rng.integers(len(self._declared))]
        if self._pictures and rng.random() < PICTURES:
            return Scene(2, [("visible", self._picture(rng))])
        length_s = 2 * int(rng.integers(3, LONGEST_S // 2 + 1))
        sensors = [s for s in self.sensors if rng.random() < PRESENT[s]] or [
            rng.choice(self.sensors)
        ]
        visits = [
            (str(rng.choice(self._flying)), *_stay(length_s, rng))
            for _ in range(rng.choice(TARGETS) if targets is None else targets)
            if self._flying
        ]
        sources, apart = [], self._to_train and rng.random() < APART
        for sensor in sensors:
            noticed = [each for each in visits if rng.random() < NOTICES]
            if apart:
                noticed = [(str(rng.choice(self._flying)), *each[1:]) for each in noticed]
            compose = self._seen if sensor in CAMERAS else self._heard
            sources.append((sensor, compose(sensor, noticed, length_s, rng)))
        return Scene(length_s, sources)

    def _picture(self, rng: np.random.Generator) -> Stream:
        """A track of the verifier's may join it, as it would be where nothing has a past."""
        still = self._pictures[rng.integers(len(self._pictures))]
        if not self._faults or rng.random() < UNVERIFIED:
            return still
        own = self._faults.draw(rng).only(np.zeros(1, int))
        if own.log_odds[0, 0] != UNDESCRIBED:
            own.measures[:, VELOCITY.start :] = rng.choice(still.measures)[VELOCITY.start :]
        own.measures[:, [AGE, TRAVEL]] = still.measures[0, [AGE, TRAVEL]]
        return Stream.joined([still, own._replace(due_s=still.due_s[:1], tracks=np.array([-1]))])

    def _draw(self, sensor: Sensor, label: str, view: str, rng: np.random.Generator) -> Stream:
        pile = self._piles.get((sensor, label, view)) or self._piles.get((sensor, label, WHOLE))
        if not pile:
            return self._still.only(np.zeros(0, int))
        return pile[0][pile[1].searchsorted(rng.random() * pile[1][-1])]

    def _heard(
        self, sensor: Sensor, visits: list, length_s: int, rng: np.random.Generator
    ) -> Stream:
        """One thing at a time: the later drowns the earlier. A sensor may also start late."""
        cuts_s = np.append(np.arange(0, length_s, 2 * rng.integers(3, 12)), length_s)
        quiet = [(BACKGROUND, *each) for each in zip(cuts_s[:-1], cuts_s[1:] + 1, strict=True)]
        stream = self._still.only(np.zeros(0, int))
        for label, start_s, end_s in [*quiet, *visits]:
            own = self._draw(sensor, label, WHOLE, rng).during(start_s, min(end_s, length_s))
            # A microphone has a token every second, also where a recording is repeated.
            between = own.only(
                ~np.isin(own.due_s + 1, own.due_s) & (own.due_s < min(end_s, length_s))
            )
            own = Stream.joined([own, between._replace(due_s=between.due_s + 1)])
            stream = Stream.joined([stream.only(~np.isin(stream.due_s, own.due_s)), own])
        return stream.only(stream.due_s > rng.integers(length_s) * (rng.random() < 0.1))

    def _seen(
        self, sensor: Sensor, visits: list, length_s: int, rng: np.random.Generator
    ) -> Stream:
        view = _chosen(BACKDROPS, rng)
        label = str(rng.choice([BACKGROUND, *self._flying])) if view == CLUTTERED else BACKGROUND
        backdrop = self._draw(sensor, label, view, rng)
        parts = [backdrop.only(backdrop.labels == CLUTTER).during(0, length_s)]
        for label, start_s, end_s in visits:
            for member in range(rng.integers(2, 6) if rng.random() < FLOCKS else 1):
                own = self._draw(sensor, label, _chosen(VIEWS, rng), rng)
                parts.append(own.only((own.labels > CLUTTER) | (not member)).during(start_s, end_s))
            if self._to_train and label in HOVERING and rng.random() < HOVERS:
                parts[-1] = self._then_still(parts[-1], length_s, rng)
        if self._to_train and rng.random() < MARKS and len(self._convincing.labels):
            mark = self._convincing.only(rng.integers(len(self._convincing.labels), size=1))
            # At first, nothing but its look tells it from what hovered when the stream began.
            if self.order[mark.labels[0]] not in HOVERING:
                mark.labels[:] = UNSURE
            mark.looks[:] = np.nan
            mark.due_s[:], mark.measures[:, [AGE, TRAVEL]] = 0, (0, rng.uniform(0, UNMOVED))
            parts.append(self._then_still(mark, length_s, rng))
        verified = not self._to_train or rng.random() > UNVERIFIED
        while verified and self._faults and rng.random() < FAULTS:
            parts.append(self._faults.draw(rng).during(*_stay(length_s, rng)))
        stream = Stream.joined(
            [p._replace(tracks=p.tracks + 10_000 * n) for n, p in enumerate(parts)]
        )
        if not verified:
            stream = stream.only(stream.log_odds[:, 0] != UNDESCRIBED)
            stream.looks[:] = np.nan
        elif self._to_train and rng.random() < GREY:
            stream.in_colour[:] = False
        age_s, still = stream.measures[:, AGE], stream.measures[:, TRAVEL] < UNMOVED
        stream.labels[still & (age_s > UNMOVED_S[0]) & (stream.labels > CLUTTER)] = UNSURE
        stream.labels[still & (age_s >= UNMOVED_S[1])] = CLUTTER
        return stream.only(stream.due_s > 0)

    def _then_still(self, flight: Stream, length_s: int, rng: np.random.Generator) -> Stream:
        """Its last look stays, with the measures of something that does not move."""
        flying = np.flatnonzero(flight.due_s % 2 == 0)
        if not len(flying) or not len(self._still.labels):
            return flight
        last = flight.only(flying[np.lexsort((flight.due_s[flying], flight.labels[flying]))[-1:]])
        due_s = np.arange(flight.due_s.max() // 2 * 2 + 2, length_s + 1, 2)
        held = last.only(np.zeros(len(due_s), int))._replace(due_s=due_s)
        measures = np.tile(rng.choice(self._still.measures), (len(due_s), 1))
        for own in (SIZE, TRAVEL):
            measures[:, own] = last.measures[:, own]
        measures[:, AGE] = last.measures[:, AGE] + due_s - last.due_s
        log_odds = held.log_odds + rng.normal(0, 0.3, held.log_odds.shape).astype(np.float32)
        return Stream.joined([flight, held._replace(measures=measures, log_odds=log_odds)])


def _stay(length_s: int, rng: np.random.Generator) -> tuple[int, int]:
    start_s = 2 * int(rng.integers(length_s // 2)) * (rng.random() < 0.6)
    return start_s, min(start_s + int(rng.choice([2, 4, 6, 10, 10, 10, 16, LONGEST_S])), length_s)


def _chosen(shares: Mapping[str, float], rng: np.random.Generator) -> str:
    return list(shares)[int(np.cumsum(list(shares.values())).searchsorted(rng.random() * 0.999))]


def _weighted(pile: list[tuple[Stream, str]]) -> tuple[list[Stream], np.ndarray]:
    """A large scene has more recordings, but not as much more to teach."""
    _, scenes, counts = np.unique([s for _, s in pile], return_inverse=True, return_counts=True)
    return [stream for stream, _ in pile], (counts[scenes] ** -0.5).cumsum()


def _one_token(log_odds: np.ndarray) -> Stream:
    """Of a radar that sees nothing."""
    one, measures = np.zeros(1, int), measures_of("radar", INPUTS["radar"].zeros(1))
    boxes = np.zeros((1, KEYS, 4), np.float32)
    own = log_odds[None].astype(np.float32)
    return Stream(one + 2, one, own, measures, one + CLUTTER, boxes, own * np.nan, one > 0)
