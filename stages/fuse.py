"""Group the samples into events of one or more sensors."""

from common import EVENTS, INPUTS, MANIFEST, SAMPLES, read_table, run, write_table
from skyfuse.pipeline.corpus.events import compose
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import EMPTY, Store
from skyfuse.pipeline.params import Params


def fuse(params: Params) -> None:
    windows = Store(INPUTS).windows
    with_empty_view = set(windows.recording[windows.view == EMPTY])
    manifest, samples = read_manifest(MANIFEST), read_table(SAMPLES)
    write_table(compose(manifest, samples, with_empty_view, params.fuse, params.seed), EVENTS)


if __name__ == "__main__":
    run(fuse)
