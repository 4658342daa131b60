"""The paper's nine steps. Each adds files to a folder that holds those of the steps before it."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import pandas as pd

from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import SINGLE, Corpus
from skyfuse.pipeline.corpus.labels import COLUMNS, read_labels, write_labels
from skyfuse.pipeline.corpus.manifest import read_manifest, write_manifest
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.corpus.tables import read_table, write_table
from skyfuse.pipeline.evaluation.divergence import COMPARED, compare, divergences
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.extraction.cache import extract_corpus
from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.learning.resume import HISTORY, train_all, work_folder
from skyfuse.pipeline.paper.evaluation import evaluate_paper, paper_size
from skyfuse.pipeline.paper.features import extract_paper, z_score
from skyfuse.pipeline.paper.params import PaperParams, Split
from skyfuse.pipeline.paper.sampling import copy_up_to, few_videos, split_at_random
from skyfuse.pipeline.paper.training import train_paper
from skyfuse.pipeline.params import IngestSettings
from skyfuse.pipeline.plots.charts import draw_confusion
from skyfuse.pipeline.plots.histograms import draw_histograms
from skyfuse.pipeline.plots.training import draw_training
from skyfuse.pipeline.sampling.splits import split_by_scene
from skyfuse.sensors.front_ends import FeatureSettings

FIGURES = "figures.json"


class Run(NamedTuple):
    params: PaperParams
    data: Path
    cache: Path
    folder: Path

    @property
    def manifest(self) -> pd.DataFrame:
        return read_manifest(self.folder / "manifest.csv")

    @property
    def corpus(self) -> Corpus:
        return Corpus.read(self.params.classes, self.folder)

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / f"{name}.csv")

    def store(self, name: str) -> Store:
        return Store(self.folder / name)


def ingest(run: Run) -> None:
    own = run.params.ingest
    settings = IngestSettings(leave_out=own.leave_out, validation_share=own.validation_share)
    given = run.data, run.params.classes, settings, run.cache, partial(few_videos, own)
    write_manifest(manifest := build_manifest(*given, with_own=False), run.folder / "manifest.csv")
    labels = manifest[["label"]].reset_index(names="recording").reindex(columns=list(COLUMNS))
    write_labels(labels, run.folder / "labels.csv")


def replicate(run: Run) -> None:
    write_table(copy_up_to(run.manifest, run.params.per_sensor), run.folder / "samples.csv")


def extract(run: Run) -> None:
    known = run.manifest, read_labels(run.folder / "labels.csv")
    folders = run.data, run.cache, run.folder / "features"
    extract_corpus(*known, extract_paper, FeatureSettings(), *folders)


def normalize(run: Run) -> None:
    z_score(run.store("features"), run.manifest, run.table("samples"), run.folder / "inputs")


def fuse(run: Run) -> None:
    """The sensors are stacked on the sample axis, so each event holds one."""
    events = run.table("samples").join(run.manifest[["sensor", "label"]], on="recording")
    write_table(events.reset_index(names="event").assign(kind=SINGLE), run.folder / "events.csv")


def split(run: Run) -> None:
    by, known = run.params.split_by, (run.manifest, run.table("events"))
    table = (
        split_by_scene(*known) if by == "scene" else split_at_random(*known, by, run.params.seed)
    )
    write_table(table, run.folder / "splits.csv")


def train(run: Run) -> None:
    corpus, settings = run.corpus, (run.params.train, run.params.seed)
    sources = [run.folder / name for name in ("events.csv", "splits.csv", "inputs")]
    work = work_folder((corpus.classes, settings), sources, run.cache)
    trainer = partial(train_paper, corpus, run.store("inputs"), *settings)
    # Each fold uses all cores in turn.
    train_all(trainer, corpus.tested_models, work, run.folder / "models", side_by_side=False)


def evaluate(run: Run) -> None:
    params, models = run.params, run.folder / "models"
    table, figures = evaluate_paper(run.corpus, run.store("inputs"), models, params.evaluate)
    pool = params.train.pool
    model = paper_size(len(params.classes), pool)
    write_json(run.folder / FIGURES, figures | {"pooling": pool, "model": model})
    draw_confusion(table, params.classes, run.folder / "confusion.png")
    draw_training(read_table(models / HISTORY), run.folder / "training", unit="epoch")


def kl_report(run: Run) -> None:
    """As in the paper, samples are set against decibels."""
    samples = run.table("samples").recording
    found = list(compare([run.store("features")], run.manifest, samples, run.params.kl))
    write_json(run.folder / FIGURES, figures_of(run) | {"kl": divergences(found)})
    for name in COMPARED:
        own = [each for each in found if each.name == name]
        draw_histograms(own, run.folder / f"kl_{name}", "value, each in its own unit")


STEPS: dict[str, Callable[[Run], None]] = {
    step.__name__: step
    for step in (ingest, replicate, extract, normalize, fuse, split, train, evaluate, kl_report)
}


def figures_of(run: Run) -> Figures:
    return json.loads((run.folder / FIGURES).read_text())


def compare_splits(params: PaperParams, data: Path, cache: Path) -> Figures:
    """The same features and network under each kind of split."""
    # The first ten drone videos lie in one fold, which would leave a split by scene no test.
    changes = {
        "ingest": params.ingest.model_copy(update={"across_scenes": True}),
        "train": params.train.model_copy(update={"pool": params.pool_for_splits}),
    }
    figures = {}
    for by in get_args(Split):
        with TemporaryDirectory() as folder:
            run = Run(
                params.model_copy(update=changes | {"split_by": by}), data, cache, Path(folder)
            )
            for step in STEPS.values():
                step(run)
            figures[by] = figures_of(run)
    return figures
