"""Runs the backbone over a store of tracks, and puts its description in place of their pictures."""

from functools import cache, partial
from pathlib import Path

import numpy as np

from skyfuse.engine.graph import Graph
from skyfuse.pipeline.corpus.store import Store, StoreWriter, compact
from skyfuse.pipeline.workers import each_result
from skyfuse.sensors.video.records import PicturedTracks

TRACKS_A_JOB = 256
_opened = cache(lambda folder, backbone: (Store(folder), Graph(backbone.read_bytes())))


def embed_store(tracks: Store, backbone: Path, out: Path) -> None:
    embed = partial(_embed, tracks.folder, backbone.absolute())
    with StoreWriter(out) as store:
        store.windows = tracks.windows
        for rows in each_result("Embedding", embed, range(0, tracks.count("track"), TRACKS_A_JOB)):
            store.append("track", rows)
    tracks.copy(out)


def _embed(folder: Path, backbone: Path, first: int) -> dict[str, np.ndarray]:
    store, graph = _opened(folder, backbone)
    return compact(
        graph.see(store.take("track", PicturedTracks, slice(first, first + TRACKS_A_JOB)))
    )
