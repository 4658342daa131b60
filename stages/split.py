"""Assign the events to each model's training, validation and test, and fail on a leak."""

from common import EVENTS, MANIFEST, SPLITS, read_table, run, write_table
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.splits import split_by_scene
from skyfuse.pipeline.paper.sampling import split_at_random
from skyfuse.pipeline.params import Params


def split(params: Params) -> None:
    manifest, events = read_manifest(MANIFEST), read_table(EVENTS)
    if params.split.by == "scene":
        table = split_by_scene(manifest, events, params.split.only_fold)
    else:
        table = split_at_random(manifest, events, params.split.by, params.seed)
    write_table(table, SPLITS)


if __name__ == "__main__":
    run(split)
