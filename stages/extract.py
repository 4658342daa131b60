"""Extract one sensor's features, here or on the Dask cluster at SKYFUSE_SCHEDULER."""

import os

from common import CACHE, DATA, FEATURES, LABELS, MANIFEST, run
from skyfuse.pipeline.corpus.labels import read_labels
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import GROUPS, Store
from skyfuse.pipeline.extraction.cache import extract_corpus
from skyfuse.pipeline.extraction.row_labels import label_store
from skyfuse.pipeline.extraction.views import extract_views
from skyfuse.pipeline.params import Params
from skyfuse.sensors.front_ends import KINDS


def extract(params: Params, group: str) -> None:
    # Not a parameter: where the work is done changes no result, so it must rerun nothing.
    scheduler = os.environ.get("SKYFUSE_SCHEDULER")
    manifest, labels, out = read_manifest(MANIFEST), read_labels(LABELS), FEATURES / group
    own = manifest[manifest.sensor.map(KINDS) == GROUPS[group]]
    extract_corpus(own, labels, extract_views, params.extract.sensors, DATA, CACHE, out, scheduler)
    label_store(Store(out), labels, params.classes)


if __name__ == "__main__":
    run(extract)
