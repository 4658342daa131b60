"""Have the backbone describe the pictures of every track, real and composed."""

import shutil

from common import BACKBONE, COMPOSED, EMBEDDED, NORMALIZED, run
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.normalization.embedding import embed_store
from skyfuse.pipeline.params import Params


def embed(params: Params) -> None:
    embed_store(Store(NORMALIZED / "camera"), BACKBONE, EMBEDDED / "real")
    embed_store(Store(COMPOSED), BACKBONE, EMBEDDED / "simulated")
    shutil.copyfile(BACKBONE, EMBEDDED / BACKBONE.name)


if __name__ == "__main__":
    run(embed)
