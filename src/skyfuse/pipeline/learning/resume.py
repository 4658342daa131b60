"""Trains several models. After an interruption, finished work is not done again."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from skyfuse.files import atomic, code_digest, digest, file_digest
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.pipeline.libraries import versions
from skyfuse.pipeline.workers import run_all

HISTORY = "history.csv"
Trainer = Callable[[str, Path], list[Progress]]
"""Takes a model's name, and writes that model's files into a folder."""


def work_folder(settings: object, sources: Iterable[Path], cache: Path) -> Path:
    """Where a run keeps its finished models and checkpoints: named by all that they depend on."""
    paths = (path for source in sources for path in (source, *sorted(source.rglob("*"))))
    made_from = [file_digest(path) for path in paths if path.is_file()]
    key = digest(code_digest("**/*.py"), versions("torch", "onnx"), settings, made_from)
    return cache.absolute() / "training" / key


def train_all(
    trainer: Trainer, names: Sequence[str], work: Path, out: Path, side_by_side: bool = True
) -> None:
    """Write the models' files to `out`, with their training curves."""
    (work / "models").mkdir(parents=True, exist_ok=True)
    train = partial(_train_once, trainer, work)
    history = run_all("Training", train, names) if side_by_side else list(map(train, names))
    # What starts with a dot is a checkpoint, or was cut short.
    shutil.copytree(work / "models", out, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    pd.concat(history).to_csv(out / HISTORY, index=False)
    # Or a forced run would only copy these again, and prove nothing.
    shutil.rmtree(work)


def _train_once(trainer: Trainer, work: Path, name: str) -> pd.DataFrame:
    if not (curves := work / f"{name}.csv").exists():
        history = trainer(name, work / "models")
        with atomic(curves) as unfinished:
            pd.DataFrame(history, columns=Progress._fields).to_csv(unfinished, index=False)
    return pd.read_csv(curves).assign(model=name)
