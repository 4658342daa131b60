"""One model and the examples that it is to learn: the lesson, and its trial on those held out."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from skyfuse.engine.answer import replay
from skyfuse.engine.archives import packed, unpacked
from skyfuse.engine.lesson import LESSON_KEY, REPLAY_KEY, Head, Lesson, ReplayExamples
from skyfuse.engine.loading import load, load_info
from skyfuse.engine.model_file import SHIPPED, write_model
from skyfuse.sensors.front_ends import INPUTS, KINDS
from skyfuse.teach.examples import Example
from skyfuse.teach.fitting import Taught, fit_head
from skyfuse.teach.verdict import Verdict
from skyfuse.vocabulary import BACKGROUND, Kind, SkyfuseError

TAUGHT_KEY = "skyfuse_taught"
FOLDS, REPLAYED_A_BLOCK = 4, 20


def is_superseded(model: Path, in_store: Callable[[str], bool]) -> bool:
    """Whether the shipped model is newer, and a store's reviews can teach it all that this knows.

    A lesson is tied to the network that described its examples, and reviews are not.
    """
    old, new = load(model), load_info(SHIPPED)
    taught = unpacked(old.graph.metadata(TAUGHT_KEY), Taught).values()
    return (
        old.info.format_version < new.format_version
        and old.info.classes[: old.flying + 1] == new.classes
        and set(old.info.trained_on) <= set(new.trained_on)
        and all(in_store(key) for own in taught for key in own.keys)
    )


class Fitter:
    def __init__(self, model: Path) -> None:
        self.start = load(model)
        if not (info := self.start.info).can_be_taught:
            raise SkyfuseError(
                f"{model} has model format {info.format_version}. It still predicts, but cannot "
                "be taught: teach the shipped model the same recordings."
            )
        self._known = info.classes[: self.start.flying + 1]
        self._replayed = unpacked(self.start.graph.metadata(REPLAY_KEY), ReplayExamples)
        self._earlier = unpacked(self.start.graph.metadata(TAUGHT_KEY), Taught)
        if missing := INPUTS.keys() - self._replayed.keys():
            self._replayed |= _borrowed(missing, self._known)
        none = np.zeros(0)
        lenses = {kind: Head(*own.lens, *[none] * 4) for kind, own in self._replayed.items()}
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
        shown = {name for each in examples for own in each.shown.values() for name in own.labels}
        labels = sorted({*shown, *(each.label for each in examples)})
        classes = list(dict.fromkeys([*self.start.info.classes, *map(str, labels)]))
        # The starting model would be flattered by what it has been taught.
        new = [each for each in examples if (each.key, each.label) not in earlier]
        if not shown:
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
        records = {REPLAY_KEY: self._replayed, TAUGHT_KEY: taught, LESSON_KEY: lesson}
        entries = {key: packed(own) for key, own in records.items()}  # type: ignore[arg-type]
        write_model(out, self.start.graph.content, info, entries)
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
        moved: list[tuple[str, str]] = []
        for fold in range(FOLDS):
            others = [each for each in examples if folds.get(each.group) != fold]
            lesson = self._fitted(_gathered(others, kept), classes, fold)
            runtime = self.start.under(
                {**self.untaught.lesson, **lesson}, classes[len(self._known) :]
            )
            for each in (each for each in new if folds[each.group] == fold):
                labels.append(each.label)
                groups.append(each.group)
                before.append(replay(start, [each.windows]).verdict().label)
                after.append(replay(runtime, [each.windows]).verdict().label)
            for kind, head in lesson.items():
                own = _part(self._replayed[kind], fold, held_out=True)
                names = own.shares.argmax(axis=1)
                flying = (own.shares.max(axis=1) > 0.8) & (names != classes.index(BACKGROUND))
                shares = np.pad(own.shares[flying].astype(float), [(0, 0), (0, runtime.info.added)])
                points, was = own.points[flying], np.take(classes, names[flying])
                asked, said = (
                    np.take(classes, each(points, shares).argmax(axis=1))
                    for each in (head.moved, head.shift)
                )
                known += was[asked == was].tolist()
                forgotten += was[(asked == was) & (said != was)].tolist()
                moved += zip(was[asked != was].tolist(), asked[asked != was].tolist(), strict=True)
        return Verdict(labels, before, after, groups, known, forgotten, moved)

    def _fitted(self, taught: dict[Kind, Taught], classes: list[str], fold: int | None) -> Lesson:
        return {
            kind: fit_head(kind, own, _part(self._replayed[kind], fold, held_out=False), classes)
            for kind, own in taught.items()
        }


def _borrowed(kinds: set[Kind], classes: list[str]) -> dict[Kind, ReplayExamples]:
    """A model may carry none. The shipped model's are the nearest that can be had."""
    shipped, found = load(SHIPPED), {}
    renaming = np.array(shipped.info.classes)[:, None] == classes
    for kind, own in unpacked(shipped.graph.metadata(REPLAY_KEY), ReplayExamples).items():
        shares = own.shares @ renaming
        fits = shares.sum(axis=1) > 0.9
        found[kind] = own._replace(points=own.points[fits], shares=shares[fits])
    return {kind: found[kind] for kind in sorted(kinds)}


def _gathered(examples: Sequence[Example], kept: dict[Kind, Taught]) -> dict[Kind, Taught]:
    parts = {kind: [own] for kind, own in kept.items()}
    for each in examples:
        for kind in each.shown:
            parts.setdefault(kind, []).append(Taught.of(each, kind))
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


def _part(replayed: ReplayExamples, fold: int | None, held_out: bool) -> ReplayExamples:
    own = (np.arange(len(replayed.points)) // REPLAYED_A_BLOCK % FOLDS == fold) == held_out
    return replayed._replace(points=replayed.points[own], shares=replayed.shares[own])
