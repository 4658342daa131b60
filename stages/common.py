"""Where the stages keep things, and how each of them starts."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML, YAMLError

from skyfuse.output.text import spreadsheet_cell
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.labels import read_labels
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.pins import note_installed
from skyfuse.vocabulary import SkyfuseError

DATA, METRICS, PLOTS = Path("data"), Path("metrics"), Path("plots")
CACHE = Path(os.environ.get("SKYFUSE_CACHE") or ".cache")
ARTIFACTS = Path("artifacts")
MANIFEST, SAMPLES = ARTIFACTS / "manifest.csv", ARTIFACTS / "samples.csv"
LABELS = ARTIFACTS / "labels.csv"
FEATURES, INPUTS = ARTIFACTS / "features", ARTIFACTS / "inputs"
SIMULATED, COMPOSED = ARTIFACTS / "simulated", ARTIFACTS / "composed"
PRETRAINED = ARTIFACTS / "pretrained"
BACKBONE = PRETRAINED / "backbone.onnx"
EVENTS, SPLITS = ARTIFACTS / "events.csv", ARTIFACTS / "splits.csv"
NETWORKS, MODELS, RELEASED = ARTIFACTS / "networks", ARTIFACTS / "models", ARTIFACTS / "release"


def run(stage: Callable[[Params], None]) -> None:
    for folder in (ARTIFACTS, METRICS, PLOTS):
        folder.mkdir(exist_ok=True)
    note_installed(Path("requirements"))
    try:
        stage(Params.checked(YAML(typ="safe").load(Path("params.yaml"))))
    except (SkyfuseError, YAMLError) as error:
        sys.exit(str(error))


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, dtype={"label": str})


def write_table(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False, float_format="%.5g", lineterminator="\n")


def write_answers(table: pd.DataFrame, columns: list[str], path: Path) -> None:
    """Some columns and the probabilities, for a spreadsheet, in the order of the names."""
    shown = table[columns].join(table.filter(regex="^p_")).round(4)
    shown = shown.map(lambda cell: spreadsheet_cell(cell) if isinstance(cell, str) else cell)
    write_table(shown.sort_values("name", kind="stable"), path)


def read_corpus(params: Params) -> Corpus:
    known = read_manifest(MANIFEST), read_labels(LABELS), Store(FEATURES), Store(INPUTS)
    return Corpus(params.classes, *known, read_table(EVENTS), read_table(SPLITS))
