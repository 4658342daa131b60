"""Has the verifier look at each video as `predict` would, beside each encoder that never saw it."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyfuse.engine.archives import unpacked
from skyfuse.engine.verifier.head import Look, Looker, VerifierHead
from skyfuse.engine.verifier.network import required
from skyfuse.engine.verifier.verifier import FIRST_FOUND, Verifier
from skyfuse.labels.following import label_tracks
from skyfuse.labels.timed import Timed
from skyfuse.pipeline.corpus.corpus import TEST, Corpus, Member, network_order
from skyfuse.pipeline.corpus.labels import BOX
from skyfuse.pipeline.corpus.store import EMPTY, WHOLE
from skyfuse.pipeline.corpus.verified import Verified, read_head
from skyfuse.pipeline.extraction.empty import Region, empty_regions
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.pipeline.verifier.on_demand import OnDemand
from skyfuse.pipeline.workers import run_all
from skyfuse.read import open_as_one
from skyfuse.read.decoding import limit_threads
from skyfuse.sensors.common.windows import Span, Window
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import BACKGROUND, CAMERAS, UNSURE

JOBS = 8


class Inputs(NamedTuple):
    corpus: Corpus
    features: FeatureSettings
    data: Path
    tokens: Path
    head: Path


def verify_all(given: Inputs, out: Path) -> None:
    if not read_head(given.head):
        return
    manifest = given.corpus.manifest
    clips = manifest.index[manifest.sensor.isin(CAMERAS)].tolist()
    jobs = [clips[first::JOBS] for first in range(JOBS)]
    found = [each for own in run_all("Verifying", partial(_verify, given), jobs) for each in own]
    for model in sorted({name for name, _ in found}):
        parts = sorted((own for name, own in found if name == model), key=lambda own: own.window[0])
        Verified(*map(np.concatenate, zip(*parts, strict=True))).write(out, model)


def _verify(given: Inputs, clips: list[int]) -> list[tuple[str, Verified]]:
    limit_threads(1)
    corpus, carried = given.corpus, read_head(given.head)
    assert carried
    look = partial(unpacked(carried[1], VerifierHead)["look"].look, required(carried[0]))
    tested = {name: set(corpus.recordings(name, TEST)) for name in corpus.models}
    stored, found = cache(partial(StoredTokens, {"camera": given.tokens})), []
    regions = empty_regions(corpus.manifest.loc[clips], corpus.labels)
    for number in clips:
        clip = Clip(given, number, look, regions.get(number))
        streams = [
            (name, clip.verify(stored(name), view))
            for name in (name for name, own in tested.items() if number in own)
            for view in (WHOLE, EMPTY)
        ]
        # Abreast, so that the clip is decoded once.
        for said in zip_longest(*(stream for _, stream in streams)):
            found += [(name, own) for (name, _), own in zip(streams, said, strict=True) if own]
    return found


class Clip:
    """No picture of it is looked at twice."""

    def __init__(self, given: Inputs, number: int, look: Looker, empty: Region | None) -> None:
        self._given, self._number, self._empty = given, number, empty
        self._row, self._look = given.corpus.manifest.loc[number], look
        self._order = network_order(given.corpus.classes)
        self._looks: dict[bytes, Look] = {}
        opened = partial(open_as_one, given.data / self._row.path, self._row.sensor)
        self._video = OnDemand(opened, given.features.front_end(self._row.sensor))

    def verify(self, stored: StoredTokens, view: str) -> Iterator[Verified | None]:
        verifier, member = Verifier(self._once), Member(self._row.sensor, self._number, view)
        numbers = stored.stores["track"].windows_of(self._number, view)
        for number, (tokens, labels) in zip(numbers, stored.labelled(member), strict=True):
            known = dict(zip(tokens.tracks.tolist(), labels, strict=True))
            said = verifier.verify(tokens, partial(self._window, tokens.span, view))
            if said.looks is None or said.descriptions is None or said.boxes is None:
                yield None
                continue
            for row in np.flatnonzero(said.tracks >= FIRST_FOUND):
                known[said.tracks[row]] = self._label(said.span, said.boxes[row], view)
            labels = np.array([*map(known.get, said.tracks)], object)
            # Annotated boxes leave out a contrail, and now and then a second target.
            named = np.take(self._order, np.pad(said.looks, [(0, 0), (1, 0)]).argmax(axis=1))
            if view == WHOLE and self._row.label != BACKGROUND:
                seen = np.isfinite(said.looks[:, 0]) & (named == self._row.label)
                labels[seen & (labels == BACKGROUND)] = UNSURE
            head = np.full(len(labels), number), labels.astype(str)
            own = said.tracks, said.log_odds, said.measures, said.boxes, said.looks
            yield Verified(*head, *own, said.descriptions.astype(np.float16))

    def _window(self, span: Span, view: str) -> Window:
        whole = self._video.window(span)
        return (
            self._empty.window(whole, self._video.placement)
            if view == EMPTY and self._empty
            else whole
        )

    def _once(self, picture: np.ndarray, heeded: np.ndarray) -> Look:
        if (key := picture.tobytes() + heeded.tobytes()) not in self._looks:
            self._looks[key] = self._look(picture, heeded)
        return self._looks[key]

    def _label(self, span: Span, boxes: np.ndarray, view: str) -> str:
        """Of a track that the verifier started. Without annotated boxes, it may be anything."""
        if view == EMPTY or self._row.label == BACKGROUND:
            return BACKGROUND
        rows = self._given.corpus.labels.query(f"recording == {self._number}").dropna(subset="x")
        annotated = Timed(rows.start_s.to_numpy(), rows.label.to_numpy(), rows[BOX].to_numpy())
        labels, _ = label_tracks(boxes[None], span.first_s, self._video.placement, annotated)
        return labels[0] if len(rows) else UNSURE
