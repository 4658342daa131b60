"""Replays stored windows through the monitor that `skyfuse predict` runs."""

import math
from collections.abc import Sequence
from itertools import chain

import pandas as pd

from skyfuse.engine.answer import Answer, Verdict
from skyfuse.engine.looks import Look, form_opinions
from skyfuse.engine.model_file import Calibration
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.odds import Scale
from skyfuse.engine.results import Segment
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import Member
from skyfuse.pipeline.corpus.splits import TEST
from skyfuse.pipeline.corpus.store import EMPTY, span_of
from skyfuse.sensors.front_ends import FRONT_ENDS
from skyfuse.vocabulary import BACKGROUND, DRONE

WINDOWS_A_RUN = 32


class Scorer:
    """One model on the corpus. Each view of a recording goes through the encoders once."""

    def __init__(self, corpus: Corpus, runtime: Runtime) -> None:
        self.corpus, self.runtime, self.info = corpus, runtime, runtime.info
        self._looks: dict[Member, list[Look]] = {}
        self._verdicts: dict[tuple[Member, ...], Verdict] = {}
        self._windows = corpus.inputs.windows.to_records()

    def verdict(self, *members: Member) -> Verdict:
        if members not in self._verdicts:
            self._verdicts[members] = self.verdict_under(self.info.calibration, members)
        return self._verdicts[members]

    def verdict_under(self, calibration: Calibration, members: Sequence[Member]) -> Verdict:
        sensors = [member.sensor for member in members]
        monitor = Monitor(self.runtime, sensors, calibration, patience_s=math.inf)
        answer = Answer(sensors, Scale(self.info.classes, calibration.temperature))
        for source, looks in enumerate(map(self.looks, members)):
            answer.add(monitor.notice(source, looks, looks[-1].span.end_s))
            answer.add(monitor.end(source))
        return answer.verdict()

    def looks(self, member: Member) -> list[Look]:
        if member not in self._looks:
            store, front_end = self.corpus.inputs, FRONT_ENDS[member.sensor]
            windows = self._windows[store.windows_of(*member[1:], with_bridging=True)]
            stored = store.rows(front_end.kind, front_end.inputs)
            inputs = [stored[row : row + count] for row, count in windows[["row", "rows"]]]
            opinions = chain.from_iterable(
                form_opinions(self.runtime, member.sensor, inputs[start : start + WINDOWS_A_RUN])
                for start in range(0, len(inputs), WINDOWS_A_RUN)
            )
            self._looks[member] = [
                Look(member.sensor, span_of(window), opinion)
                for window, opinion in zip(windows, opinions, strict=True)
            ]
        return self._looks[member]

    def tested(self, model: str) -> pd.DataFrame:
        """The manifest's rows in a model's test part."""
        return self.corpus.manifest.loc[self.corpus.recordings(model, TEST)]

    def background(self, rows: pd.DataFrame) -> list[Member]:
        """Those of the recordings that are background, and the empty regions of the others."""
        members = []
        for row in rows.itertuples():
            if row.label == BACKGROUND:
                members.append(Member(row.sensor, row.Index))
            elif len(self.corpus.inputs.windows_of(row.Index, EMPTY)):
                members.append(Member(row.sensor, row.Index, EMPTY))
        return members


def members_of(rows: pd.DataFrame) -> list[Member]:
    """The members of one event, from its rows in the table of events."""
    return list(map(Member, rows.sensor, rows.recording, rows.view))


def drone_segments(segments: Sequence[Segment]) -> int:
    return sum(segment.label == DRONE for segment in segments)
