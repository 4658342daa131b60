"""Gives each trained network its temperature and thresholds, from other models' held-out answers.

The release model takes them from the folds' models. A fold's model takes them in the same way from
two inner models, which neither learnt from that fold nor are scored on it.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from skyfuse.engine.lesson import EXEMPLARS_KEY, Exemplars, packed
from skyfuse.engine.model_file import Calibration, read_model, write_model
from skyfuse.engine.odds import softmax
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import INNER, RELEASE, TEST, Corpus, Member, inner_models
from skyfuse.pipeline.corpus.store import EMPTY, GROUPS
from skyfuse.pipeline.corpus.tokens import Tokens
from skyfuse.pipeline.scoring.scorer import Scorer
from skyfuse.pipeline.workers import run_all
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND, DRONE, Kind

THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7)
"""Higher ones lose real drones faster than false ones."""
ALLOWED_PER_HOUR = 0.5
TEMPERATURES = (0.5, 4.0)

HeldOut = Sequence[tuple[Scorer, pd.DataFrame]]
"""Models, each with recordings that it never saw."""


class Errors(NamedTuple):
    mistakes: int
    """Flyers without a segment, and empty recordings with one."""
    false_drones_an_hour: float


class _Case(NamedTuple):
    scorer: Scorer
    member: Member
    empty: bool


def calibrate_all(corpus: Corpus, networks: Path, tokens: Path, out: Path) -> None:
    # The release model takes longest, so it goes first.
    names = sorted((name for name in corpus.models if not name.startswith(INNER)), reverse=True)
    folders = networks.absolute(), tokens.absolute(), out.absolute()
    run_all("Calibrating", partial(_write, corpus, *folders), names)


def held_out(corpus: Corpus, networks: Path, tokens: Path, model: str) -> HeldOut:
    """None with fewer than three folds: what cannot be measured is not shipped either."""
    own = set(corpus.manifest.fold[corpus.recordings(model, TEST)])
    if not any(name.startswith(INNER) for name in corpus.models):
        return []
    folds = sorted(set(corpus.manifest.fold))
    names = corpus.tested_models if model == RELEASE else inner_models(folds, *own)
    runtimes = {name: Runtime(*read_model(networks / f"{name}.onnx")) for name in names}
    scorers = {n: Scorer.from_tokens(corpus, each, tokens, n) for n, each in runtimes.items()}
    tested = [(scorer, scorer.tested(name)) for name, scorer in scorers.items()]
    return [(scorer, rows[~rows.fold.isin(own)]) for scorer, rows in tested]


def calibrate(held: HeldOut, start: Calibration) -> Calibration:
    """What the recordings say nothing of stays as it is in `start`."""
    answers = [
        (
            scorer.verdict(Member(row.sensor, row.Index)).evidence,
            scorer.info.classes.index(row.label),
        )
        for scorer, rows in held
        for row in rows.itertuples()
    ]
    if not answers:
        return start
    temperature = likeliest_temperature(*map(np.array, zip(*answers, strict=True)))
    cases = [
        _Case(scorer, member, member.view == EMPTY or rows.label[member.recording] == BACKGROUND)
        for scorer, rows in held
        for member in dict.fromkeys(
            [*map(Member, rows.sensor, rows.index), *scorer.background(rows)]
        )
    ]
    thresholds = dict(start.min_confidence)
    # Both cameras share one, so that nothing hangs on telling them apart.
    for kind in sorted({KINDS[case.member.sensor] for case in cases if case.empty}):
        own = [case for case in cases if KINDS[case.member.sensor] == kind]
        best = best_threshold({each: _errors(own, temperature, each) for each in THRESHOLDS})
        thresholds |= {sensor: best for sensor in KINDS if KINDS[sensor] == kind}
    return Calibration(temperature=temperature, min_confidence=thresholds)


def likeliest_temperature(evidence: np.ndarray, truth: np.ndarray) -> float:
    def loss(temperature: float) -> float:
        return -np.log(softmax(evidence / temperature)[np.arange(len(truth)), truth]).mean()

    return round(float(minimize_scalar(loss, bounds=TEMPERATURES).x), 3)


def best_threshold(errors: Mapping[float, Errors]) -> float:
    """Of those that keep false drones rare, the one with fewest mistakes; else the highest."""
    quiet = [each for each in errors if errors[each].false_drones_an_hour <= ALLOWED_PER_HOUR]
    return min(quiet, key=lambda each: errors[each].mistakes, default=max(errors))


def _errors(cases: Sequence[_Case], temperature: float, threshold: float) -> Errors:
    mistakes, drones, seconds = 0, 0, 0.0
    for scorer, member, empty in cases:
        trial = Calibration(temperature=temperature, min_confidence={member.sensor: threshold})
        segments = scorer.verdict_under(trial, [member]).segments
        mistakes += bool(segments) == empty
        if empty:
            drones += sum(each.label == DRONE for each in segments)
            seconds += scorer.corpus.manifest.duration_s[member.recording]
    return Errors(mistakes, 3600 * drones / seconds)


def _write(corpus: Corpus, networks: Path, tokens: Path, out: Path, model: str) -> None:
    graph, info = read_model(networks / f"{model}.onnx")
    calibration = calibrate(held_out(corpus, networks, tokens, model), info.calibration)
    exemplars = _exemplars(Runtime(graph, info), tokens, model)
    info = info.model_copy(update={"calibration": calibration})
    write_model(out / f"{model}.onnx", graph, info, {EXEMPLARS_KEY: packed(exemplars)})


def _exemplars(runtime: Runtime, folder: Path, model: str) -> dict[Kind, Exemplars]:
    """Those that each encoder chose, with the whole network's opinion of them."""
    found = {}
    for group, kind in GROUPS.items():
        if len((chosen := Tokens.read(folder / group, model)).exemplars):
            sensor = next(sensor for sensor, own in KINDS.items() if own == kind)
            _, logits = runtime.fuse([[(sensor, token[None])] for token in chosen.exemplars])
            shares = softmax(logits[:, 0]).astype(np.float16)
            found[kind] = Exemplars(chosen.centre, chosen.axes, chosen.points, shares)
    return found
