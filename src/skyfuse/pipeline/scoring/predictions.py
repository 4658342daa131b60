"""Asks one model about everything in its test part."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.engine.answer import Verdict
from skyfuse.engine.model_file import read_model
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import (
    DECLARED,
    FUSED,
    QUIET_SKY,
    QUIET_SOUND,
    SINGLE,
    TEST,
    Corpus,
    Member,
)
from skyfuse.pipeline.corpus.store import EMPTY
from skyfuse.pipeline.evaluation.answers import (
    ALONE,
    PRODUCT,
    STATIC,
    SUBSET,
    UNINFORMATIVE,
    UNTRAINED,
    Row,
    likeliest_row,
    row,
)
from skyfuse.pipeline.scoring.controls import static_returns, uninformative
from skyfuse.pipeline.scoring.replay import replay
from skyfuse.pipeline.scoring.scorer import Scorer, members_of
from skyfuse.pipeline.scoring.untrained import untrained_fusion
from skyfuse.pipeline.workers import run_all
from skyfuse.vocabulary import BACKGROUND


def answer_recordings(scorer: Scorer, recordings: pd.DataFrame) -> list[Row]:
    return [
        _ask(scorer, each.label, Member(each.sensor, each.Index))
        | {"kind": SINGLE, "recording": each.Index}
        for each in recordings.itertuples()
    ]


def try_model(corpus: Corpus, models: Path, tokens: Path, model: str) -> pd.DataFrame:
    given = corpus, models.absolute() / f"{model}.onnx", tokens.absolute()
    jobs = [partial(job, *given) for job in (_as_trained, _controls)]
    rows = run_all("Scoring", lambda job: job(), jobs)
    return pd.DataFrame([each for part in rows for each in part]).assign(model=model)


def _as_trained(corpus: Corpus, path: Path, tokens: Path) -> list[Row]:
    scorer = Scorer.from_tokens(corpus, Runtime(*read_model(path)), tokens, path.stem)
    return [*_main_rows(scorer, path.stem), *_event_controls(scorer, path.stem)]


def _controls(corpus: Corpus, path: Path, tokens: Path) -> list[Row]:
    graph, info = read_model(path)
    plain = Scorer.from_tokens(corpus, Runtime(untrained_fusion(graph), info), tokens, path.stem)
    rows = [each | {"kind": f"{UNTRAINED}_{each['kind']}"} for each in _main_rows(plain, path.stem)]
    runtime = Runtime(graph, info)
    for kind, inputs in ((UNINFORMATIVE, uninformative), (STATIC, static_returns)):
        for sources in inputs(runtime):
            verdict, sensors = replay(runtime, sources).verdict(), [s[0].sensor for s in sources]
            about = {"kind": kind, "duration_s": sources[0][-1].span.end_s}
            rows.append(_verdict_row(BACKGROUND, verdict, info.classes, sensors) | about)
    return rows


def _main_rows(scorer: Scorer, model: str) -> Iterator[Row]:
    recordings = scorer.tested(model)
    yield from answer_recordings(scorer, recordings)
    for member in scorer.background(recordings):
        if member.view == EMPTY:
            yield _ask(scorer, BACKGROUND, member) | {"kind": EMPTY, "recording": member.recording}
    for kind, label, members in _events(scorer, model, FUSED, QUIET_SOUND, QUIET_SKY, DECLARED):
        yield _ask(scorer, label, *members) | {"kind": kind}


def _event_controls(scorer: Scorer, model: str) -> Iterator[Row]:
    for _, label, members in _events(scorer, model, FUSED):
        product = np.prod([scorer.verdict(member).probabilities for member in members], axis=0)
        yield likeliest_row(label, product / product.sum(), scorer.info.classes) | {"kind": PRODUCT}
        for subset in (*combinations(members, 1), *combinations(members, 2)):
            yield _ask(scorer, label, *subset) | {"kind": SUBSET}
    for kind, label, members in _events(scorer, model, QUIET_SOUND, QUIET_SKY):
        yield _ask(scorer, label, members[0]) | {"kind": f"{kind}_{ALONE}"}


def _events(scorer: Scorer, model: str, *kinds: str) -> Iterator[tuple[str, str, list[Member]]]:
    for _, event in scorer.corpus.members(model, TEST, *kinds).groupby("event"):
        yield event.kind.iloc[0], event.label.iloc[0], members_of(event)


def _ask(scorer: Scorer, label: str, *members: Member) -> Row:
    sensors = [member.sensor for member in members]
    return _verdict_row(label, scorer.verdict(*members), scorer.info.classes, sensors)


def _verdict_row(label: str, verdict: Verdict, classes: list[str], sensors: Sequence[str]) -> Row:
    shares = dict(zip(classes, verdict.probabilities, strict=True))
    found = row(label, verdict.label, shares, [each.label for each in verdict.segments])
    return found | {"sensors": "+".join(sensors), "announced_s": verdict.announced_s}
