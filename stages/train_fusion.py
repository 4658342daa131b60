"""Train each model's Transformer on its encoders' tokens, and join them in a model file."""

from functools import partial

from common import CACHE, CORPUS, ENCODERS, NETWORKS, VERIFIED, run
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.fusion.assembly import train_model
from skyfuse.pipeline.learning.resume import train_all, work_folder
from skyfuse.pipeline.params import Params


def train_fusion(params: Params) -> None:
    corpus = Corpus.read(params.classes, CORPUS / "tables")
    settings = params.extract.sensors, params.train, params.seed
    work = work_folder((params.classes, settings), [CORPUS / "tables", ENCODERS, VERIFIED], CACHE)
    trainer = partial(train_model, corpus, ENCODERS.absolute(), VERIFIED.absolute(), *settings)
    train_all(trainer, corpus.whole_models, work, NETWORKS)
    copy_files((CORPUS / "tables").iterdir(), NETWORKS / "tables")


if __name__ == "__main__":
    run(train_fusion)
