"""Extracts every recording of the manifest, recomputing only what its cache does not hold."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from skyfuse.files import PACKAGE, digest
from skyfuse.pipeline.corpus.store import StoreWriter
from skyfuse.pipeline.extraction.empty import Region, empty_regions
from skyfuse.pipeline.extraction.extracted import WINDOW_COLUMNS, Extracted, copy_to_store
from skyfuse.pipeline.libraries import front_end_digest
from skyfuse.pipeline.workers import run_all
from skyfuse.read import Source, open_as_one
from skyfuse.read.decoding import limit_threads
from skyfuse.sensors.common.front_end import FrontEnd
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import RecordingError, Sensor, SkyfuseError

Extractor = Callable[[Source, FrontEnd, Region | None, np.random.Generator], Extracted]
SHARED_CODE = (
    "pipeline/extraction/empty.py",
    "pipeline/extraction/extracted.py",
    "pipeline/corpus/store.py",
    "pipeline/simulate/conditions.py",
    "pipeline/simulate/pictures/scenery.py",
    "pipeline/simulate/scenes/nuisances.py",
)


class Job(NamedTuple):
    extractor: Extractor
    path: Path
    sensor: Sensor
    sha256: str
    empty: Region | None
    settings: FeatureSettings
    result: Path


def extract_corpus(
    manifest: pd.DataFrame,
    labels: pd.DataFrame,
    extractor: Extractor,
    settings: FeatureSettings,
    data: Path,
    cache: Path,
    out: Path,
    scheduler: str | None = None,
) -> None:
    """The labels serve only to choose the region of a clip that is scored as an empty sky."""
    regions, jobs = empty_regions(manifest, labels), []
    makers = {sensor: _maker(extractor, sensor, settings) for sensor in set(manifest.sensor)}
    for row in manifest.itertuples():
        empty = regions.get(row.Index)
        result = (
            cache.absolute() / "features" / f"{digest(makers[row.sensor], row.sha256, empty)}.npz"
        )
        path = data.absolute() / row.path
        jobs.append(Job(extractor, path, row.sensor, row.sha256, empty, settings, result))
    missing = {job.result: job for job in jobs if not job.result.exists()}.values()
    # The largest first, so that no worker is left alone with one at the end.
    todo = sorted(missing, key=lambda job: -job.path.stat().st_size)
    print(f"Extracting {len(todo)} of {len(jobs)} recordings")
    if faults := [fault for fault in run_all("Extracting", _run, todo, scheduler) if fault]:
        raise SkyfuseError("These recordings cannot be read:\n" + "\n".join(faults))

    with StoreWriter(out) as store:
        windows = [
            {"recording": recording} | window
            for recording, job in zip(manifest.index, jobs, strict=True)
            for window in copy_to_store(job.result, store)
        ]
        store.windows = pd.DataFrame(windows, columns=WINDOW_COLUMNS)


def _maker(extractor: Extractor, sensor: Sensor, settings: FeatureSettings) -> str:
    recipe = Path(inspect.getfile(extractor)).relative_to(PACKAGE)
    return front_end_digest(sensor, settings, *SHARED_CODE, str(recipe))


def _run(job: Job) -> str | None:
    """Cache one recording's features, or say why not."""
    limit_threads(1)
    front_end, rng = job.settings.front_end(job.sensor), np.random.default_rng(int(job.sha256, 16))
    try:
        extracted = job.extractor(open_as_one(job.path, job.sensor), front_end, job.empty, rng)
    except RecordingError as error:
        return f"  {job.path}: {error}"
    extracted.save(job.result)
    return None
