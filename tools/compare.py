"""Reports how two runs differ on the recordings that both scored."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap

import pandas as pd

from skyfuse.output.text import printable
from skyfuse.pipeline.evaluation.permutation import fewest_scenes
from tools import score
from tools.results import KEY, read_run
from tools.run_figures import LEVEL, NO_DRONE, changes, groups, paired

FEWEST = fewest_scenes(LEVEL)


def compare(root: Path, before: str, after: str) -> Iterator[str]:
    """The lines of the report. The figures come last, where a terminal leaves them in view."""
    old, new = (_read(root, run) for run in (before, after))
    yield from _changed_answers(*paired([old], [new])[0])
    yield ""
    yield printable(f"Before: {before}")
    yield printable(f"After:  {after}")
    yield from report([old], [new])


def report(before: Sequence[pd.DataFrame], after: Sequence[pd.DataFrame]) -> Iterator[str]:
    """The figures and their test, for runs that are paired by seed."""
    pairs = paired(before, after)
    first = pairs[0][0]
    differs = pd.concat([old.answer != new.answer for old, new in pairs], axis=1).any(axis=1)
    for note in _notes(before[0], after[0], first):
        yield from wrap(printable(note), score.WIDTH, subsequent_indent="  ")
    yield f"\n{'':<16}{'before':>8}{'after':>8}{'change':>9}  interval"
    table = changes(pairs)
    for group, chosen in groups(first).items():
        differing = first.scene[chosen & differs].nunique()
        yield printable(
            f"{group}: {chosen.sum()} recordings, answers differ in {differing} of "
            f"{first.scene[chosen].nunique()} scenes"
            + ", too few to tell"
            * (0 < differing < FEWEST)
        )
        for row in table[table.group == group].itertuples():
            yield (
                f"  {row.figure:<14}{row.before:>8.3f}{row.after:>8.3f}{row.gain:>+9.3f}  "
                f"{row.low:+.3f} to {row.high:+.3f}" + "  beyond chance" * row.beyond_chance
            )
    yield ""
    yield from wrap(_verdict(table, first.scene[differs].nunique()), score.WIDTH)


def _read(root: Path, run: str) -> pd.DataFrame:
    if run.casefold().endswith(".csv"):
        return score.with_missing(score.read_detector(root, root / run)[0], score.WRONG)
    return read_run(root, run)


def _notes(before: pd.DataFrame, after: pd.DataFrame, shared: pd.DataFrame) -> Iterator[str]:
    yield f"{len(shared)} recordings are in both, of {len(before)} and {len(after)}."
    for side, run, other in (("before", before, after), ("after", after, before)):
        alone = run[~run.set_index(KEY).index.isin(other.set_index(KEY).index)]
        if len(alone):
            yield f"Left out, as scored only {side}: {score.by_sensor(alone)}."
        if "missing" in run and run.missing.any():
            yield f"Scored {side} with the answer missing: {score.by_sensor(run[run.missing])}."
    if (shared.label == NO_DRONE).any():
        yield "One detector tells only drone from no drone, so both are scored on that."


def _verdict(table: pd.DataFrame, differing: int) -> str:
    if not differing:
        return "The answers are the same."
    if differing < FEWEST:
        return (
            f"Too few scenes differ for any claim: {differing}, where the test needs at least "
            f"{FEWEST}. Score more folds, or more recordings."
        )
    return (
        f"{table.beyond_chance.sum()} of {len(table)} figures changed by more than chance would "
        "explain. The intervals come from swapping the runs' answers scene by scene, and allow for "
        "the number of figures."
    )


def _changed_answers(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    was_right, is_right = old.answer == old.label, new.answer == new.label
    kinds = {
        "Now right": ~was_right & is_right,
        "Now wrong": was_right & ~is_right,
        "Wrong in another way": ~was_right & ~is_right & (old.answer != new.answer),
    }
    was, now = (
        run.answer.mask(run.missing, "no answer") if "missing" in run else run.answer
        for run in (old, new)
    )
    for title, chosen in kinds.items():
        yield f"{title}: {chosen.sum()}"
        for row in old.assign(was=was, now=now)[chosen].itertuples():
            yield printable(f"  {row.name} ({row.label}): {row.was} -> {row.now}")
