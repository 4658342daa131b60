"""Train one sensor's encoder for each model of the split, and encode its rows."""

from functools import partial

from common import BACKBONE, CACHE, CORPUS, ENCODERS, SOUND, run
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import GROUPS, Store
from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.encoders.common.training import Sources, train_encoder, write_measures
from skyfuse.pipeline.learning.resume import HISTORY, train_all, work_folder
from skyfuse.pipeline.params import Params


def train(params: Params, group: str) -> None:
    corpus, out = Corpus.read(params.classes, CORPUS / "tables"), ENCODERS / group
    real, simulated = Store(CORPUS / group / "real"), Store(CORPUS / group / "simulated")
    pretrained = [SOUND.absolute()] if group == "audio" else []
    sources = Sources(corpus, group, real, simulated, *pretrained)
    settings = params.classes, params.train, params.seed
    work = work_folder(settings, [CORPUS / "tables", CORPUS / group, *pretrained], CACHE)
    train_all(partial(train_encoder, sources, params.train, params.seed), corpus.models, work, out)
    write_measures(real, GROUPS[group], out / "tokens")
    copy_files([out / HISTORY, *(CORPUS / group).glob(BACKBONE.name)], out / "tokens")


if __name__ == "__main__":
    run(train)
