"""Find and check the recordings, and give each its scene, fold and validation group."""

from common import CACHE, DATA, LABELS, MANIFEST, run
from skyfuse.pipeline.corpus.labels import write_labels
from skyfuse.pipeline.corpus.manifest import write_manifest
from skyfuse.pipeline.ingest.annotations import gather_labels
from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.params import Params


def ingest(params: Params) -> None:
    manifest = build_manifest(DATA, params.classes, params.ingest, CACHE)
    write_manifest(manifest, MANIFEST)
    labels = gather_labels(manifest, DATA, params.classes, CACHE, params.ingest.predictions)
    write_labels(labels, LABELS)


if __name__ == "__main__":
    run(ingest)
