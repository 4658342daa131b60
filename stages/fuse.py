"""Group the samples into events of one or more sensors."""

from common import EMBEDDED, EVENTS, SAMPLES, run
from skyfuse.pipeline.corpus.store import EMPTY, Store
from skyfuse.pipeline.corpus.tables import read_table, write_table
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.sampling.events import compose


def fuse(params: Params) -> None:
    windows = Store(EMBEDDED / "real").windows
    with_empty_view = set(windows.recording[windows.view == EMPTY])
    samples = read_table(SAMPLES)
    write_table(compose(samples, with_empty_view, params.fuse), EVENTS)


if __name__ == "__main__":
    run(fuse)
