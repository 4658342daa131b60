"""Pools the tested models' answers, and lays out metrics/test.json."""

import pandas as pd

from skyfuse.pipeline.corpus.corpus import SINGLE, TEST, TRAIN, Corpus
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.store import RECALL, Store
from skyfuse.pipeline.evaluation.backdrop import backdrop_control
from skyfuse.pipeline.evaluation.event_results import event_figures
from skyfuse.pipeline.evaluation.figures import Figures, share
from skyfuse.pipeline.evaluation.results import recording_figures

DETAILS = ["name", "origin", "sensor", "scene", "fold", "distance", "simulated"]


def pooled_figures(table: pd.DataFrame, corpus: Corpus, cameras: Store, resamples: int) -> Figures:
    figures = recording_figures(table, corpus.classes, resamples)
    figures |= event_figures(table, corpus.classes, resamples)
    figures["detector"] = _recall_figures(cameras.table(RECALL), corpus.manifest)
    clips, summary = cameras.summary()
    backdrops = pd.DataFrame(summary.backdrop, clips)
    figures["backdrop_control"] = backdrop_control(without_outside(corpus.manifest), backdrops)
    figures["test_samples_with_a_copy_in_training"] = copied_share(corpus)
    return figures


def with_details(table: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    details = corpus.manifest.rename(columns={"recording": "name"})[DETAILS].astype(object)
    table = table.astype({"recording": "Int64"}).join(details, on="recording")
    # A control brings its own length.
    lengths_s = table.recording.map(corpus.manifest.duration_s).astype(float)
    return table.assign(duration_s=lengths_s.fillna(table.get("duration_s", lengths_s)))


def copied_share(corpus: Corpus) -> float:
    copied = []
    for model in corpus.tested_models:
        trained, tested = (
            corpus.manifest.content[corpus.members(model, part, SINGLE).recording]
            for part in (TRAIN, TEST)
        )
        copied.append(tested.isin(trained))
    return float(pd.concat(copied).mean())


def _recall_figures(recall: pd.DataFrame, manifest: pd.DataFrame) -> Figures:
    """A clip's target is found if it is followed for half of the clip."""
    clips = manifest[manifest.boxes != ""]
    found = recall.set_index("recording").reindex(clips.index) >= 0.5
    figures: Figures = {name: share(found[name]) for name in found} | {"count": len(clips)}
    for name in ("sensor", "fold", "distance"):
        by_group = found.recall[clips[name] != ""].groupby(clips[name])
        figures[f"by_{name}"] = {str(key): share(each) for key, each in by_group}
    return figures
