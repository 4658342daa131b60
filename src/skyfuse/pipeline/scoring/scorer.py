"""Judges the corpus's recordings from their stored windows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from skyfuse.engine.answer import Verdict
from skyfuse.engine.looks import Look, Opinion, opinions_of_tokens
from skyfuse.engine.model_file import Calibration
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import TEST, Corpus, Member
from skyfuse.pipeline.corpus.store import EMPTY, GROUPS, Store
from skyfuse.pipeline.corpus.tokens import Tokens
from skyfuse.pipeline.scoring.replay import replay
from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND, Kind, Sensor

WINDOWS_A_RUN = 32


class Scorer:
    """One model on the corpus. `encode` gives the tokens of some rows, by their numbers."""

    def __init__(
        self,
        corpus: Corpus,
        runtime: Runtime,
        stores: Mapping[Kind, Store],
        encode: Callable[[Sensor, np.ndarray], np.ndarray],
    ) -> None:
        self.corpus, self.runtime, self.info = corpus, runtime, runtime.info
        self._stores, self._encode = stores, encode
        self._looks: dict[Member, list[Look]] = {}
        self._verdicts: dict[tuple[Member, ...], Verdict] = {}
        columns = ["row", "rows", *Span._fields]
        self._windows = {k: each.windows[columns].to_numpy(object) for k, each in stores.items()}
        self._places = {kind: each.fields(kind).get("place") for kind, each in stores.items()}

    @classmethod
    def from_tokens(cls, corpus: Corpus, runtime: Runtime, folder: Path, model: str) -> Self:
        stores = {kind: Store(folder / group) for group, kind in GROUPS.items()}
        tokens = {kind: Tokens.read(store.folder, model) for kind, store in stores.items()}
        return cls(corpus, runtime, stores, lambda sensor, rows: tokens[KINDS[sensor]].of(rows))

    def verdict(self, *members: Member) -> Verdict:
        if members not in self._verdicts:
            self._verdicts[members] = self.verdict_under(self.info.calibration, members)
        return self._verdicts[members]

    def verdict_under(self, calibration: Calibration, members: Sequence[Member]) -> Verdict:
        return replay(self.runtime, list(map(self.looks, members)), calibration).verdict()

    def looks(self, member: Member) -> list[Look]:
        if member not in self._looks:
            sensor, kind = member.sensor, KINDS[member.sensor]
            numbers = self._stores[kind].windows_of(*member[1:], with_bridging=True)
            windows = [
                (Span(*span), np.arange(row, row + count))
                for row, count, *span in self._windows[kind][numbers]
            ]
            main = iter(self._opinions(sensor, *(rows for at, rows in windows if not at.bridging)))
            self._looks[member] = [
                Look(
                    sensor, at, partial(self._opinion, sensor, rows) if at.bridging else next(main)
                )
                for at, rows in windows
            ]
        return self._looks[member]

    def _opinion(self, sensor: Sensor, rows: np.ndarray) -> Opinion:
        return self._opinions(sensor, rows)[0]

    def _opinions(self, sensor: Sensor, *windows: np.ndarray) -> list[Opinion]:
        opinions, places = [], self._places[KINDS[sensor]]
        for start in range(0, len(windows), WINDOWS_A_RUN):
            some = windows[start : start + WINDOWS_A_RUN]
            encoded = self._encode(sensor, np.concatenate(some))
            tokens = np.split(encoded, np.cumsum([len(rows) for rows in some[:-1]], dtype=int))
            boxes = [None if places is None else places[rows] for rows in some]
            opinions += opinions_of_tokens(self.runtime, sensor, tokens, boxes)
        return opinions

    def tested(self, model: str) -> pd.DataFrame:
        """The manifest's rows in a model's test part."""
        return self.corpus.manifest.loc[self.corpus.recordings(model, TEST)]

    def background(self, rows: pd.DataFrame) -> list[Member]:
        """Those of the recordings that are background, and the empty regions of the others."""
        members = []
        for row in rows.itertuples():
            if row.label == BACKGROUND:
                members.append(Member(row.sensor, row.Index))
            elif len(self._stores[KINDS[row.sensor]].windows_of(row.Index, EMPTY)):
                members.append(Member(row.sensor, row.Index, EMPTY))
        return members


def members_of(rows: pd.DataFrame) -> list[Member]:
    """The members of one event, from its rows in the table of events."""
    return list(map(Member, rows.sensor, rows.recording, rows.view))
