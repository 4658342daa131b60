"""Asks one model about everything in its test part."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from skyfuse.engine.answer import Verdict, replay
from skyfuse.engine.loading import load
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
from skyfuse.pipeline.corpus.labels import BOX, boxes_by_recording
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.store import EMPTY, WHOLE, Store
from skyfuse.pipeline.evaluation.answers import (
    ALONE,
    LONG,
    PRODUCT,
    STATIC,
    SUBSET,
    TRACKED,
    UNINFORMATIVE,
    Row,
    likeliest_row,
    row,
)
from skyfuse.pipeline.evaluation.tracking import identity_counts
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.scoring.calibration import calibrated, unseen_tokens
from skyfuse.pipeline.scoring.control import CONTROLS
from skyfuse.pipeline.scoring.long_scenes import long_scenes, score_scenes
from skyfuse.pipeline.scoring.pairs import try_pairs
from skyfuse.pipeline.scoring.scorer import Scorer, members_of, stored_tokens
from skyfuse.pipeline.scoring.uninformative import static_returns, uninformative
from skyfuse.pipeline.sequences.scenes import Composer
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.pipeline.workers import run_all
from skyfuse.vocabulary import BACKGROUND


def answer_recordings(scorer: Scorer, recordings: pd.DataFrame) -> list[Row]:
    return [
        _ask(scorer, each.label, Member(each.sensor, each.Index))
        | {"kind": SINGLE, "recording": each.Index}
        for each in recordings.itertuples()
    ]


def try_model(
    corpus: Corpus, params: Params, models: Path, tokens: Path, model: str
) -> pd.DataFrame:
    given = corpus, params, models.absolute() / f"{model}.onnx", tokens.absolute()
    rows = run_all("Scoring", partial(_answers, *given), [None, *CONTROLS])
    return pd.DataFrame([each for part in rows for each in part]).assign(model=model)


def rival_answers(
    corpus: Corpus, params: Params, tokens: Path, model: str, name: str, runtime: Runtime
) -> list[Row]:
    """Of something in a model's place, with a threshold of its own. `name` starts each kind."""
    runtime = calibrated(corpus, runtime, unseen_tokens(corpus, tokens, model), params.decide)
    scorer = Scorer(corpus, runtime, (stored := stored_tokens(tokens, model)).windows)
    rows = _scored(scorer, stored, model, params)
    return [each | {"kind": f"{name}_{each['kind']}"} for each in rows]


def _scored(scorer: Scorer, stored: StoredTokens, model: str, params: Params) -> list[Row]:
    """The recordings, the composed events and the long scenes."""
    tested = {stored: scorer.corpus.recordings(model, TEST)}
    composer = Composer(scorer.corpus, tested, to_train=False)
    scenes = long_scenes(composer, params.fuse.long_scenes)
    long = (each | {"kind": LONG} for each in score_scenes(scorer.runtime, scenes, composer.order))
    return [*_main_rows(scorer, model), *long]


def _answers(
    corpus: Corpus, params: Params, path: Path, tokens: Path, control: str | None
) -> list[Row]:
    runtime, model = load(path), path.stem
    if control:
        plain = CONTROLS[control](runtime.graph.content, runtime.info)
        return rival_answers(corpus, params, tokens, model, control, plain)
    scorer = Scorer(corpus, runtime, (stored := stored_tokens(tokens, model)).windows)
    rows = _scored(scorer, stored, model, params)
    recordings = _tested(corpus, model)
    rows += [*_event_controls(scorer, model), *try_pairs(scorer, without_outside(recordings))]
    rows += _tracked(scorer, stored.stores["track"], recordings)
    for kind, inputs in ((UNINFORMATIVE, uninformative), (STATIC, static_returns)):
        for sources in inputs(runtime):
            verdict, sensors = replay(runtime, sources).verdict(), [s[0].sensor for s in sources]
            about = {"kind": kind, "duration_s": sources[0][-1].span.end_s}
            rows.append(_verdict_row(BACKGROUND, verdict, scorer.info.classes, sensors) | about)
    return rows


def _tested(corpus: Corpus, model: str) -> pd.DataFrame:
    return corpus.manifest.loc[corpus.recordings(model, TEST)]


def _tracked(scorer: Scorer, cameras: Store, recordings: pd.DataFrame) -> Iterator[Row]:
    """Annotated boxes have no ids, so only clips that never have two at once can be scored."""
    for clip, rows in boxes_by_recording(scorer.corpus.labels).items():
        if clip in recordings.index and rows.start_s.is_unique:
            place = cameras.windows.iloc[cameras.windows_of(clip, WHOLE)[0]]
            scale, found = (
                (place.scale_x, place.scale_y),
                scorer.answer(Member(recordings.sensor[clip], clip)),
            )
            tracks = [
                t.boxes * (1, *scale, *scale) + (0, place.x, place.y, 0, 0) for t in found.tracks()
            ]
            counts = identity_counts([rows[["start_s", *BOX]].to_numpy()], tracks)
            yield {"kind": TRACKED, "recording": clip, **counts}


def _main_rows(scorer: Scorer, model: str) -> Iterator[Row]:
    recordings = _tested(scorer.corpus, model)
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
