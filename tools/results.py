"""Reads the results of a run, wherever it is kept."""

import io
import json
from contextlib import suppress
from functools import reduce
from pathlib import Path

import dvc.api
import pandas as pd
from dvc.exceptions import DvcException

from skyfuse.vocabulary import SkyfuseError
from tools.recipe import Values, flatten

WORKSPACE = "workspace"
KEY = ["name", "sensor", "label"]


def read_result(root: Path, run: str, file: str) -> str:
    """`run` is the workspace, a folder that holds `file`, a git revision or a DVC experiment."""
    folder = root if run == WORKSPACE else root / run
    try:
        if run == WORKSPACE or any((folder / each).is_dir() for each in ("metrics", "plots")):
            return (folder / file).read_text(encoding="utf-8")
        return dvc.api.read(file, repo=str(root.absolute()), rev=run, encoding="utf-8")
    except (OSError, DvcException) as error:
        raise SkyfuseError(f"{run} has no {file}: {error}") from error


def read_figures(root: Path, run: str, name: str) -> Values:
    return json.loads(read_result(root, run, f"metrics/{name}.json"))


def figures_of(root: Path, run: str) -> Values:
    """Those of metrics/test.json by dotted name, and under `field` those of metrics/field.json."""
    return flatten(read_figures(root, run, "test") | {"field": read_figures(root, run, "field")})


def read_answers(root: Path, run: str, name: str) -> pd.DataFrame:
    """Each recording once, though the paper's recipe tests its copies too."""
    text = io.StringIO(read_result(root, run, f"plots/{name}.csv"))
    words = dict.fromkeys(("name", "scene", "label", "answer"), str)
    return pd.read_csv(text, keep_default_na=False, dtype=words).drop_duplicates(KEY)


def read_run(root: Path, run: str) -> pd.DataFrame:
    """The answers on the folds and, if the run has any, on the field, where there is no `fold`."""
    tables = [read_answers(root, run, "predictions")]
    with suppress(SkyfuseError):
        tables.append(read_answers(root, run, "field"))
    return pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)


def on_both(*runs: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of the recordings that every run scored under the same label, in one order."""
    shared = reduce(pd.merge, (run[KEY] for run in runs))
    return [shared.merge(run) for run in runs]
