"""Trains every model of the split. After an interruption, finished work is not done again."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from skyfuse.files import atomic, code_digest, digest, file_digest
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.libraries import versions
from skyfuse.pipeline.training.loop import Progress
from skyfuse.pipeline.workers import run_all

HISTORY = "history.csv"
Trainer = Callable[..., list[Progress]]
"""Takes a model's name, and writes that model to `path`."""


def work_folder(corpus: Corpus, settings: object, files: Sequence[Path], cache: Path) -> Path:
    """Where a run keeps its finished models and checkpoints: named by all that they depend on."""
    sources = [*sorted(corpus.inputs.folder.iterdir()), *files]
    tables = corpus.manifest, corpus.labels, corpus.events, corpus.splits
    made_from = [table.to_csv() for table in tables], list(map(file_digest, sources))
    key = digest(code_digest("**/*.py"), versions("torch", "onnx"), settings, made_from)
    return cache.absolute() / "training" / key


def train_all(
    trainer: Trainer, files: Sequence[str], work: Path, out: Path, side_by_side: bool = True
) -> None:
    """Write the model files to `out`, with their training curves."""
    paths = [work / name for name in files]
    train = partial(_train_once, trainer)
    history = run_all("Training", train, paths) if side_by_side else list(map(train, paths))
    out.mkdir(parents=True, exist_ok=True)
    for path in paths:
        shutil.copyfile(path, out / path.name)
    pd.concat(history).to_csv(out / HISTORY, index=False)
    # Or a forced run would only copy these again, and prove nothing.
    shutil.rmtree(work)


def _train_once(trainer: Trainer, path: Path) -> pd.DataFrame:
    curves = path.with_suffix(".csv")
    if not curves.exists():
        history = trainer(path.stem, path=path)
        with atomic(curves) as unfinished:
            pd.DataFrame(history, columns=Progress._fields).to_csv(unfinished, index=False)
    return pd.read_csv(curves).assign(model=path.stem)
