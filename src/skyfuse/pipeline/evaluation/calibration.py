"""Gives each trained network its temperature and thresholds, from other models' held-out answers.

The release model takes them from the folds' models. A fold's model takes them in the same way from
two inner models, which neither learnt from that fold nor are scored on it.
"""

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from skyfuse.engine.lesson import EXEMPLARS_KEY, packed
from skyfuse.engine.model_file import Calibration, read_model, write_model
from skyfuse.engine.odds import softmax
from skyfuse.engine.runtime import Runtime
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import Member
from skyfuse.pipeline.corpus.splits import INNER, RELEASE, TEST, inner_models
from skyfuse.pipeline.corpus.store import EMPTY, Store
from skyfuse.pipeline.evaluation.exemplars import choose_exemplars
from skyfuse.pipeline.evaluation.scoring import Scorer, drone_segments
from skyfuse.pipeline.workers import run_all
from skyfuse.sensors.front_ends import KINDS
from skyfuse.vocabulary import BACKGROUND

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


def calibrate_all(corpus: Corpus, networks: Path, made: Sequence[Path], out: Path) -> None:
    """`made` are the stores of simulated and of composed rows, for the exemplars."""
    out.mkdir(parents=True, exist_ok=True)
    if not any(networks.glob("*.onnx")):  # The paper's network is scored as it is.
        for path in networks.glob("*.pt"):
            shutil.copyfile(path, out / path.name)
        return
    names = [name for name in corpus.models if not name.startswith(INNER)]
    stores = [Store(folder.absolute()) for folder in made]
    write = partial(_write, corpus, networks.absolute(), stores, out.absolute())
    run_all("Calibrating", write, names)


def held_out(corpus: Corpus, networks: Path, model: str) -> HeldOut:
    """None with fewer than three folds: what cannot be measured is not shipped either."""
    own = set(corpus.manifest.fold[corpus.recordings(model, TEST)])
    if not any(name.startswith(INNER) for name in corpus.models):
        return []
    folds = sorted(set(corpus.manifest.fold))
    names = corpus.tested_models if model == RELEASE else inner_models(folds, *own)
    scorers = {n: Scorer(corpus, Runtime(*read_model(networks / f"{n}.onnx"))) for n in names}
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
            drones += drone_segments(segments)
            seconds += scorer.corpus.manifest.duration_s[member.recording]
    return Errors(mistakes, 3600 * drones / seconds)


def _write(corpus: Corpus, networks: Path, made: list[Store], out: Path, model: str) -> None:
    graph, info = read_model(networks / f"{model}.onnx")
    calibration = calibrate(held_out(corpus, networks, model), info.calibration)
    exemplars = choose_exemplars(corpus, model, Runtime(graph, info), *made)
    info = info.model_copy(update={"calibration": calibration})
    write_model(out / f"{model}.onnx", graph, info, {EXEMPLARS_KEY: packed(exemplars)})
