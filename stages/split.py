"""Say what each model learns from and is tested on, fail on a leak, and gather the corpus."""

from common import CORPUS, EMBEDDED, EVENTS, LABELS, MANIFEST, NORMALIZED, SIMULATED, SPLITS, run
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.tables import copy_files, read_table, write_table
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.sampling.splits import split_by_scene


def split(params: Params) -> None:
    table = split_by_scene(read_manifest(MANIFEST), read_table(EVENTS), params.split.only_fold)
    write_table(table, SPLITS)
    copy_files([MANIFEST, LABELS, EVENTS, SPLITS], CORPUS / "tables")
    copy_files(EMBEDDED.iterdir(), CORPUS / "camera")
    for group in ("audio", "radar"):
        copy_files((NORMALIZED / group).iterdir(), CORPUS / group / "real")
        copy_files((SIMULATED / group).iterdir(), CORPUS / group / "simulated")


if __name__ == "__main__":
    run(split)
