"""Repeat recordings cyclically, as an index of samples."""

from common import MANIFEST, SAMPLES, run, write_table
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.replication import balance
from skyfuse.pipeline.paper.sampling import copy_up_to
from skyfuse.pipeline.params import Params


def replicate(params: Params) -> None:
    manifest, count = read_manifest(MANIFEST), params.replicate.per_sensor
    write_table(copy_up_to(manifest, count) if count else balance(manifest), SAMPLES)


if __name__ == "__main__":
    run(replicate)
