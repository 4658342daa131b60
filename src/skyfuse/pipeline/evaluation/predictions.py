"""Asks one model about everything in its test part."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skyfuse.engine.model import Model
from skyfuse.engine.model_file import read_model
from skyfuse.engine.results import Prediction, Segment
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import DECLARED, FUSED, QUIET_SKY, QUIET_SOUND, SINGLE, Member
from skyfuse.pipeline.corpus.splits import TEST
from skyfuse.pipeline.corpus.store import EMPTY
from skyfuse.pipeline.evaluation.controls import static_returns, uninformative_answers
from skyfuse.pipeline.evaluation.scoring import Scorer, drone_segments, members_of
from skyfuse.pipeline.networks.untrained import untrained_fusion
from skyfuse.vocabulary import BACKGROUND

PRODUCT, ALONE, SUBSET = "product", "alone", "subset"
UNINFORMATIVE, STATIC, UNTRAINED = "uninformative", "static", "untrained"
"""Kinds of row beside those of events: the controls that the events' figures are set against."""
Row = dict[str, Any]


def row(label: str, answer: str, shares: dict[str, float], segments: Sequence[Segment] = ()) -> Row:
    found = {"label": label, "answer": answer, "confidence": shares[answer]}
    found |= {"segments": len(segments), "drone_segments": drone_segments(segments)}
    return found | {f"p_{name}": share for name, share in shares.items()}


def likeliest_row(label: str, probabilities: np.ndarray, classes: list[str]) -> Row:
    """For a baseline, which has no segments."""
    shares = dict(zip(classes, probabilities, strict=True))
    return row(label, classes[probabilities.argmax()], shares)


def prediction_row(label: str, prediction: Prediction) -> Row:
    found = row(label, prediction.label, prediction.probabilities, prediction.segments)
    return found | {"duration_s": prediction.duration_s}


def answer_recordings(scorer: Scorer, recordings: pd.DataFrame) -> list[Row]:
    return [
        _ask(scorer, each.label, Member(each.sensor, each.Index))
        | {"kind": SINGLE, "recording": each.Index}
        for each in recordings.itertuples()
    ]


def try_model(corpus: Corpus, models: Path, model: str) -> pd.DataFrame:
    loaded = Model(models / f"{model}.onnx")
    scorer = Scorer(corpus, loaded.runtime)
    rows = [*_main_rows(scorer, model), *_event_controls(scorer, model)]
    graph, info = read_model(models / f"{model}.onnx")
    plain = Scorer(corpus, Runtime(untrained_fusion(graph), info))
    rows += [each | {"kind": f"{UNTRAINED}_{each['kind']}"} for each in _main_rows(plain, model)]
    for kind, answers in ((UNINFORMATIVE, uninformative_answers), (STATIC, static_returns)):
        rows += [
            prediction_row(BACKGROUND, each) | {"kind": kind, "sensors": "+".join(each.sensors)}
            for each in answers(loaded)
        ]
    return pd.DataFrame(rows).assign(model=model)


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
    verdict = scorer.verdict(*members)
    shares = dict(zip(scorer.info.classes, verdict.probabilities, strict=True))
    sensors = "+".join(member.sensor for member in members)
    found = row(label, verdict.label, shares, verdict.segments)
    return found | {"sensors": sensors, "announced_s": verdict.announced_s}
