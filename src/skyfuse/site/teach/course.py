"""One model and the examples that it is to learn: the lesson, and its trial on those held out."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from skyfuse.engine.answer import Answer
from skyfuse.engine.lesson import (
    EXEMPLARS_KEY,
    LESSON_KEY,
    Exemplars,
    Head,
    Lesson,
    packed,
    unpacked,
    widened,
)
from skyfuse.engine.looks import Look
from skyfuse.engine.model_file import FORMAT_VERSION, SHIPPED, read_model, write_model
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.odds import Scale, log_evidence
from skyfuse.engine.runtime import Runtime
from skyfuse.sensors.front_ends import INPUTS, KINDS
from skyfuse.site.teach.examples import Example
from skyfuse.site.teach.fitting import Taught, fit_head
from skyfuse.site.teach.verdict import Verdict
from skyfuse.vocabulary import BACKGROUND, Kind, SkyfuseError

TAUGHT_KEY = "skyfuse_taught"
FOLDS, EXEMPLARS_A_BLOCK = 4, 20


class Course:
    def __init__(self, model: Path) -> None:
        self._graph, info = read_model(model)
        if info.format_version < 2:
            raise SkyfuseError(
                f"{model} has model format 1. It still predicts, but cannot be taught: teach the "
                "shipped model the same recordings."
            )
        self.start = Runtime(self._graph, info)
        self._known = info.classes[: self.start.flying + 1]
        self._exemplars = unpacked(self.start.metadata(EXEMPLARS_KEY), Exemplars)
        self._earlier = unpacked(self.start.metadata(TAUGHT_KEY), Taught)
        if missing := INPUTS.keys() - self._exemplars.keys():
            self._exemplars |= _borrowed(missing, self._known)
        none = np.zeros(0)
        lenses = {kind: Head(*own.lens, *[none] * 4) for kind, own in self._exemplars.items()}
        self.untaught = self.start.under(lenses, [])
        """It answers as the network alone does, and gives each row its point."""

    def learn(
        self, examples: Sequence[Example], withdrawn: Callable[[str], bool], out: Path
    ) -> Verdict:
        """Earlier examples are learnt again, unless they are replaced or `withdrawn`."""
        earlier = {
            pair for own in self._earlier.values() for pair in zip(own.keys, own.said, strict=True)
        }
        keys = {each.key for each in examples}
        kept = {
            kind: own.only(np.array([not (k in keys or withdrawn(k)) for k in own.keys], bool))
            for kind, own in self._earlier.items()
        }
        labels = sorted({name for each in examples for name in (each.label, *each.shown.labels)})
        classes = list(dict.fromkeys([*self.start.info.classes, *map(str, labels)]))
        # The starting model would be flattered by what it has been taught.
        new = [each for each in examples if (each.key, each.label) not in earlier]
        if not any(len(each.shown.labels) for each in examples):
            raise SkyfuseError(
                "nothing was seen or heard in these recordings, so nothing is learnt"
            )
        still = keys.union(*(own.keys for own in kept.values()))
        if not new and all(key in still for key, _ in earlier):
            raise SkyfuseError("the model has been taught all of these examples already")
        verdict = self._trial(examples, new, kept, classes)

        taught = _gathered(examples, kept)
        lesson = self._fitted(taught, classes, fold=None)
        info = self.start.under(lesson, classes[len(self._known) :]).info
        records = {EXEMPLARS_KEY: self._exemplars, TAUGHT_KEY: taught, LESSON_KEY: lesson}
        entries = {key: packed(own) for key, own in records.items()}  # type: ignore[arg-type]
        write_model(
            out, self._graph, info.model_copy(update={"format_version": FORMAT_VERSION}), entries
        )
        return verdict

    def _trial(
        self,
        examples: Sequence[Example],
        new: Sequence[Example],
        kept: dict[Kind, Taught],
        classes: list[str],
    ) -> Verdict:
        folds = _folds(new)
        added = self.start.info.classes[len(self._known) :]
        start = self.start.under({**self.untaught.lesson, **self.start.lesson}, added)
        labels, before, after, groups, known, forgotten = [], [], [], [], [], []
        for fold in range(FOLDS):
            others = [each for each in examples if folds.get(each.group) != fold]
            lesson = self._fitted(_gathered(others, kept), classes, fold)
            runtime = self.start.under(
                {**self.untaught.lesson, **lesson}, classes[len(self._known) :]
            )
            for each in (each for each in new if folds[each.group] == fold):
                labels.append(each.label)
                groups.append(each.group)
                before.append(_answer(start, each.looks))
                after.append(_answer(runtime, each.looks))
            for kind, head in lesson.items():
                own = _part(self._exemplars[kind], fold, held_out=True)
                names = own.shares.argmax(axis=1)
                flying = (own.shares.max(axis=1) > 0.8) & (names != classes.index(BACKGROUND))
                logits = np.log(own.shares[flying].astype(float) + 1e-9)
                said = head.shift(own.points[flying], widened(logits, runtime.info.added))
                known += [classes[name] for name in names[flying]]
                forgotten += [
                    classes[n] for n in names[flying][said.argmax(axis=1) != names[flying]]
                ]
        return Verdict(labels, before, after, groups, known, forgotten)

    def _fitted(self, taught: dict[Kind, Taught], classes: list[str], fold: int | None) -> Lesson:
        return {
            kind: fit_head(kind, own, _part(self._exemplars[kind], fold, held_out=False), classes)
            for kind, own in taught.items()
        }


def _borrowed(kinds: set[Kind], classes: list[str]) -> dict[Kind, Exemplars]:
    """A model of format 2 carries none. The shipped model's are the nearest that can be had."""
    shipped, found = Runtime(*read_model(SHIPPED)), {}
    renaming = np.array(shipped.info.classes)[:, None] == classes
    for kind, own in unpacked(shipped.metadata(EXEMPLARS_KEY), Exemplars).items():
        shares = own.shares @ renaming
        fits = shares.sum(axis=1) > 0.9
        found[kind] = own._replace(points=own.points[fits], shares=shares[fits])
    return {kind: found[kind] for kind in sorted(kinds)}


def _gathered(examples: Sequence[Example], kept: dict[Kind, Taught]) -> dict[Kind, Taught]:
    parts = {kind: [own] for kind, own in kept.items()}
    for each in examples:
        parts.setdefault(KINDS[each.sensors[0]], []).append(Taught.of(each))
    joined = {kind: Taught.joined(own) for kind, own in parts.items()}
    return {kind: own for kind, own in joined.items() if len(own.labels)}


def _folds(examples: Sequence[Example]) -> dict[str, int]:
    """Each label's groups are cut into runs, so that neighbours in place and time stay together."""
    by_label: dict[tuple[Kind, str], list[str]] = {}
    for group, each in {each.group: each for each in examples}.items():
        by_label.setdefault((KINDS[each.sensors[0]], each.label), []).append(group)
    return {
        group: (FOLDS * place // len(groups) + number) % FOLDS
        for number, groups in enumerate(by_label.values())
        for place, group in enumerate(groups)
    }


def _part(exemplars: Exemplars, fold: int | None, held_out: bool) -> Exemplars:
    own = (np.arange(len(exemplars.points)) // EXEMPLARS_A_BLOCK % FOLDS == fold) == held_out
    return exemplars._replace(points=exemplars.points[own], shares=exemplars.shares[own])


def _answer(runtime: Runtime, looks: Sequence[Look]) -> str:
    """What `predict` would say of these windows."""
    sensor, info = looks[0].sensor, runtime.info
    fused, _ = runtime.fuse([[(sensor, look.opinion.tokens)] for look in looks])
    again = [
        Look(sensor, look.span, look.opinion._replace(logits=own, evidence=log_evidence(own)))
        for look, own in zip(looks, fused, strict=True)
    ]
    monitor = Monitor(runtime, [sensor], patience_s=math.inf)
    answer = Answer([sensor], Scale(info.classes, info.calibration.temperature))
    answer.add([*monitor.notice(0, again, looks[-1].span.end_s), *monitor.end(0)])
    return answer.verdict().label
