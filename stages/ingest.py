"""Find and check the recordings, and give each its scene, fold and validation group."""

from functools import partial

from common import CACHE, DATA, LABELS, MANIFEST, run
from skyfuse.pipeline.corpus.ingest.annotations import gather_labels
from skyfuse.pipeline.corpus.ingest.manifest import build_manifest
from skyfuse.pipeline.corpus.labels import write_labels
from skyfuse.pipeline.corpus.manifest import write_manifest
from skyfuse.pipeline.paper.sampling import few_videos
from skyfuse.pipeline.params import Params


def ingest(params: Params) -> None:
    choose = partial(few_videos, params.ingest)
    manifest = build_manifest(DATA, params.classes, params.ingest, CACHE, choose)
    write_manifest(manifest, MANIFEST)
    labels = gather_labels(manifest, DATA, params.classes, CACHE, params.ingest.predictions)
    write_labels(labels, LABELS)


if __name__ == "__main__":
    run(ingest)
