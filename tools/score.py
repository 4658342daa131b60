"""Scores another detector's answers on our folds and field recordings."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from textwrap import wrap

import numpy as np
import pandas as pd

from skyfuse.labels.catalogue import NO_FOLD, read_catalogue
from skyfuse.output.text import printable, spreadsheet_cell
from skyfuse.pipeline.corpus.outside import BACKDROP, PUBLIC_CLASSES, read_outside
from skyfuse.pipeline.evaluation.figures import calibration_error, main_figures
from skyfuse.read.folders import is_still
from skyfuse.vocabulary import BACKGROUND, DRONE, SkyfuseError
from tools.answers import read_answer_file
from tools.run_figures import FIELD, NO_DRONE, TITLES, groups, in_shared_classes, sets

WIDTH = 100
WRONG, SKIP = "wrong", "skip"
MISSING = {WRONG: "counted as wrong", BACKGROUND: "counted as background", SKIP: "left out"}
COLUMNS = ["name", "sensor", "scene", "fold", "label"]


def recordings(root: Path) -> pd.DataFrame:
    """Those that a run scores. A field recording has no fold."""
    data = root / "data"
    entries = read_catalogue(data / "catalogue.csv", PUBLIC_CLASSES, COLUMNS[1:])
    excerpts = [each for each in read_outside(data) if each.use != BACKDROP]
    entries += [each.entry for each in excerpts]
    table = pd.DataFrame(
        [asdict(each) | {"name": each.recording} for each in entries], None, COLUMNS
    )
    stills = [each.entry.recording for each in excerpts if is_still(Path(each.path))]
    table = table.assign(still=table.name.isin(stills))
    return table.assign(fold=table.fold.astype("Int64").mask(table.fold == NO_FOLD))


def to_answer(root: Path) -> str:
    table = recordings(root)[COLUMNS].assign(answer="", confidence="")
    text = {column: table[column].map(spreadsheet_cell) for column in ("name", "scene")}
    return table.assign(**text).to_csv(index=False, lineterminator="\n")


def read_detector(root: Path, file: Path, skip_unknown: bool = False) -> tuple[pd.DataFrame, int]:
    """Every recording, with its answer or marked `missing`, and how many rows were skipped."""
    listed = recordings(root)
    answers, skipped = read_answer_file(file, listed.name, skip_unknown)
    table = listed.merge(answers, how="left")
    return table.assign(missing=table.answer.isna()), skipped


def with_missing(table: pd.DataFrame, missing: str) -> pd.DataFrame:
    """The rows to score. A sensor that has no answer at all in a test set is left out of it."""
    if missing == SKIP:
        return table[~table.missing]
    table = table[~table.missing.groupby([sets(table), table.sensor]).transform("all")]
    # The wrong answer that costs the most: a drone missed, or a false one.
    said = np.where((table.label != DRONE) & (missing == WRONG), DRONE, BACKGROUND)
    return table.assign(answer=table.answer.mask(table.missing, said))


def by_sensor(table: pd.DataFrame) -> str:
    """Such as `folds thermal 3, field audio 1`."""
    counts = table.groupby([sets(table), table.sensor]).size()
    return ", ".join(f"{of} {sensor} {count}" for (of, sensor), count in counts.items())


def score(
    root: Path, file: Path, out: Path | None, missing: str = WRONG, skip_unknown: bool = False
) -> Iterator[str]:
    """The lines of the report. `out` becomes a folder of results."""
    listed, skipped = read_detector(root, file, skip_unknown)
    table = with_missing(listed, missing)
    if out:
        _write(table, out)
    yield from _figures(*in_shared_classes([table]))
    yield ""
    for note in _notes(listed, table, missing, skipped):
        yield from wrap(note, WIDTH, subsequent_indent="  ")
    if out:
        yield printable(f'To compare it with ours: make compare AFTER="{out}"')


def _figures(table: pd.DataFrame) -> Iterator[str]:
    titles = (
        TITLES | {"calibration": "calibration error"} if table.confidence.notna().any() else TITLES
    )
    rows = {}
    for group, chosen in groups(table).items():
        figures, given = main_figures(table[chosen]), table[chosen & ~table.missing]
        if given.confidence.notna().all():
            figures["calibration"] = calibration_error(given)
        rows[group] = {"recordings": chosen.sum(), "missing": table.missing[chosen].sum()}
        rows[group] |= {title: figures.get(key, np.nan) for key, title in titles.items()}
    shown = pd.DataFrame.from_dict(rows, orient="index")
    yield from shown.to_string(float_format="{:.3f}".format, na_rep="-").splitlines()


def _notes(listed: pd.DataFrame, table: pd.DataFrame, missing: str, skipped: int) -> Iterator[str]:
    yield f"{(~listed.missing).sum()} of {len(listed)} recordings have an answer."
    if table.missing.any():
        yield f"Missing, {MISSING[missing]} (see --missing): {by_sensor(table[table.missing])}."
    if len(left_out := listed.drop(table.index)):
        yield f"Missing, {MISSING[SKIP]}: {by_sensor(left_out)}."
    if skipped:
        yield f"Rows skipped, as their recordings are not in the folds or the field: {skipped}."
    if (table.answer == NO_DRONE).any():
        yield f"Some answers are `{NO_DRONE}`, so all are scored as drone or no drone."
    elif set(table.answer) <= {DRONE, BACKGROUND} < set(table.label) | {BACKGROUND}:
        yield f"If the detector knows only drones, answer `{NO_DRONE}` in place of {BACKGROUND}."


def _write(table: pd.DataFrame, out: Path) -> None:
    if (out / "metrics").exists():
        raise SkyfuseError(f"{out} holds a run of the pipeline. Give --out another folder.")
    field = sets(table) == FIELD
    files = {"predictions": table[~field], "field": table[field].drop(columns="fold")}
    try:
        (out / "plots").mkdir(parents=True, exist_ok=True)
        for name, rows in files.items():
            rows.to_csv(out / f"plots/{name}.csv", index=False, lineterminator="\n")
    except OSError as error:
        raise SkyfuseError(f"{out} cannot be written: {error}") from error
