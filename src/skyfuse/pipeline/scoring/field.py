"""Runs a model on other people's recordings exactly as a user would, and counts what it says."""

from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from skyfuse.engine.loading import load_info
from skyfuse.engine.model import Model
from skyfuse.engine.results import Prediction
from skyfuse.engine.verifier.network import required
from skyfuse.files import file_digest
from skyfuse.labels.faults import raise_if_any
from skyfuse.pipeline.corpus.outside import FIELD, Excerpt, read_outside
from skyfuse.pipeline.evaluation.answers import row
from skyfuse.pipeline.workers import run_all
from skyfuse.read.decoding import limit_threads
from skyfuse.vocabulary import CAMERAS, RecordingError

COLUMNS = ["name", "sensor", "scene", "label", "answer", "confidence"]
COLUMNS += ["segments", "drone_segments", "duration_s", "still"]
_model = cache(Model)


class FieldRun(NamedTuple):
    table: pd.DataFrame
    """A row for each recording that is there."""
    predictions: list[Prediction]
    missing: list[str]


def run_field(data: Path, model: Path, verified: bool = True) -> FieldRun:
    """Without a model, nothing is scored. Without the verifier, only the cameras are."""
    raw = data.absolute() / "raw"
    listed = [each for each in read_outside(data) if each.use == FIELD and model.exists()]
    listed = [each for each in listed if verified or each.entry.sensor in CAMERAS]
    there = [each for each in listed if (raw / each.path).exists()]
    if there:
        _require_unseen(there, raw, model)
    answers = run_all(
        "Field", partial(_predict, model.absolute(), verified), [raw / e.path for e in there]
    )
    raise_if_any("These cannot be read:", [each for each in answers if isinstance(each, str)])
    predictions = [each for each in answers if isinstance(each, Prediction)]
    rows = [
        {"name": each.entry.recording, "sensor": each.entry.sensor, "scene": each.entry.scene}
        | row(each.entry.label, said.label, said.probabilities, [s.label for s in said.segments])
        | {"duration_s": said.duration_s, "still": not said.duration_s}
        for each, said in zip(there, predictions, strict=True)
    ]
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=COLUMNS)
    return FieldRun(table, predictions, [each.path for each in listed if each not in there])


def _require_unseen(excerpts: list[Excerpt], raw: Path, model: Path) -> None:
    """Ingest keeps them out of this run. A starting model may have been trained on them before."""
    seen = set(load_info(model).trained_on)
    raise_if_any(
        f"Field recordings are only ever scored, but {model} was trained on:",
        [each.path for each in excerpts if seen & {each.sha256, file_digest(raw / each.path)}],
    )


def _predict(model: Path, verified: bool, path: Path) -> Prediction | str:
    limit_threads(1)
    loaded = _model(model, verifier=None if verified else "off")
    if verified and (pin := loaded.runtime.info.verifier):
        required(pin)
    try:
        return loaded.predict(path)
    except RecordingError as error:
        return f"{path}: {error}"
