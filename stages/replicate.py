"""Repeat recordings cyclically, as an index of samples."""

from common import MANIFEST, SAMPLES, run
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.tables import write_table
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.sampling import replication


def replicate(params: Params) -> None:
    write_table(replication.replicate(read_manifest(MANIFEST), params.replicate), SAMPLES)


if __name__ == "__main__":
    run(replicate)
