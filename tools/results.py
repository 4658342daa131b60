"""Reads the results of a run, wherever it is kept."""

import io
import json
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
        if run == WORKSPACE or (folder / "metrics").is_dir():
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


def on_both(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the recordings that both runs scored under the same label, in one order."""
    shared = before[KEY].merge(after[KEY])
    return shared.merge(before), shared.merge(after)
