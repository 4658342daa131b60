"""Judges the corpus's recordings from their stored tokens."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

from skyfuse.engine.answer import Answer, Verdict, replay
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import Tokens
from skyfuse.pipeline.corpus.corpus import Corpus, Member
from skyfuse.pipeline.corpus.store import EMPTY, GROUPS
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.vocabulary import BACKGROUND


def stored_tokens(folder: Path, model: str) -> StoredTokens:
    return StoredTokens({group: folder / group for group in GROUPS}, model, folder / "verified")


class Scorer:
    """One model on the corpus."""

    def __init__(
        self, corpus: Corpus, runtime: Runtime, windows: Callable[[Member], list[Tokens]]
    ) -> None:
        self.corpus, self.runtime, self.info = corpus, runtime, runtime.info
        self.windows, self._verdicts = cache(windows), dict[tuple[Member, ...], Verdict]()

    def answer(self, *members: Member) -> Answer:
        return replay(self.runtime, list(map(self.windows, members)))

    def verdict(self, *members: Member) -> Verdict:
        if members not in self._verdicts:
            self._verdicts[members] = self.answer(*members).verdict()
        return self._verdicts[members]

    def background(self, rows: pd.DataFrame) -> list[Member]:
        """Those of the recordings that are background, and the empty regions of the others."""
        members = (
            Member(row.sensor, row.Index, *[EMPTY] * (row.label != BACKGROUND))
            for row in rows.itertuples()
        )
        return list(filter(self.windows, members))


def members_of(rows: pd.DataFrame) -> list[Member]:
    """The members of one event, from its rows in the table of events."""
    return list(map(Member, rows.sensor, rows.recording, rows.view))
