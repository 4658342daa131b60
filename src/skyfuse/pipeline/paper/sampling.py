"""Which recordings the paper takes, how it copies them, and how it splits the copies."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, zip_longest

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from skyfuse.labels.catalogue import Entry
from skyfuse.pipeline.corpus.corpus import SINGLE, TEST, TRAIN, VALIDATION
from skyfuse.pipeline.paper.params import Selection
from skyfuse.pipeline.sampling.splits import audit, split_table
from skyfuse.vocabulary import CAMERAS

TEST_SHARE, VALIDATION_SHARE = 160 / 800, 200 / 640
"""The second is a share of what the test leaves."""


def few_videos(settings: Selection, entries: Sequence[Entry]) -> list[Entry]:
    """All but the videos beyond `videos_per_label`."""
    videos = sorted((e for e in entries if e.sensor in CAMERAS), key=lambda entry: entry.recording)
    surplus: set[Entry] = set()
    for cell in _grouped(videos, lambda entry: (entry.sensor, entry.label)):
        order = _across_scenes(cell) if settings.across_scenes else cell
        surplus.update(order[settings.videos_per_label :])
    return [entry for entry in entries if entry not in surplus]


def copy_up_to(manifest: pd.DataFrame, per_sensor: int) -> pd.DataFrame:
    """Each sensor's list, repeated cyclically."""
    lists = (rows.index for _, rows in manifest.groupby("sensor"))
    copies = [np.resize(each, max(per_sensor, len(each))) for each in lists]
    return pd.DataFrame({"recording": np.concatenate(copies)})


def split_at_random(
    manifest: pd.DataFrame, events: pd.DataFrame, by: str, seed: int
) -> pd.DataFrame:
    """The paper's shares, stratified by class: of samples as it does, or of whole recordings."""
    samples = events[events.kind == SINGLE].set_index("event")
    units = samples.recording if by == "recording" else samples.index.to_series()
    labels = samples.label.groupby(units).first()
    parts = pd.Series(TRAIN, labels.index)
    for part, share in ((TEST, TEST_SHARE), (VALIDATION, VALIDATION_SHARE)):
        labels, chosen = train_test_split(
            labels, test_size=share, stratify=labels, random_state=seed
        )
        parts[chosen.index] = part
    table = split_table({"random": units.map(parts)})
    if by == "recording":
        audit(manifest, events, table, ["recording", "sha256", "content"])
    return table


def _across_scenes(entries: list[Entry]) -> list[Entry]:
    """The folds in turn, and within each fold its scenes in turn."""
    folds = _grouped(entries, lambda entry: entry.fold)
    return _in_turn(_in_turn(_grouped(fold, lambda entry: entry.scene)) for fold in folds)


def _grouped(entries: list[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def _in_turn(groups: Iterable[list[Entry]]) -> list[Entry]:
    return [entry for entry in chain.from_iterable(zip_longest(*groups)) if entry]
