"""Extract each recording's features, here or on the Dask cluster at SKYFUSE_SCHEDULER."""

import os

from common import CACHE, DATA, FEATURES, LABELS, MANIFEST, run
from skyfuse.pipeline.corpus.extraction.cache import extract_corpus
from skyfuse.pipeline.corpus.extraction.views import extract_views
from skyfuse.pipeline.corpus.labels import read_labels
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.paper.features import extract_paper
from skyfuse.pipeline.params import Params


def extract(params: Params) -> None:
    # Not a parameter: where the work is done changes no result, so it must rerun nothing.
    scheduler = os.environ.get("SKYFUSE_SCHEDULER")
    extractor = extract_paper if params.is_paper else extract_views
    known = read_manifest(MANIFEST), read_labels(LABELS)
    extract_corpus(*known, extractor, params.extract.sensors, DATA, CACHE, FEATURES, scheduler)


if __name__ == "__main__":
    run(extract)
