"""Scale the features into the network's inputs."""

from common import BACKBONE, FEATURES, INPUTS, MANIFEST, SAMPLES, read_table, run
from skyfuse.pipeline.corpus.inputs import normalize_store
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.paper.features import z_score
from skyfuse.pipeline.params import Params


def normalize(params: Params) -> None:
    features, manifest = Store(FEATURES), read_manifest(MANIFEST)
    if params.is_paper:
        z_score(features, manifest, read_table(SAMPLES), INPUTS)
    else:
        normalize_store(features, manifest, params.extract.sensors, BACKBONE, INPUTS)


if __name__ == "__main__":
    run(normalize)
