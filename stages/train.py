"""Train a network for each model of the split."""

from functools import partial

from common import CACHE, COMPOSED, NETWORKS, PRETRAINED, SIMULATED, read_corpus, run
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.paper.training import train_paper
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.training.model import Prepared, train_model
from skyfuse.pipeline.training.run import train_all, work_folder


def train(params: Params) -> None:
    corpus, features, seed = read_corpus(params), params.extract.sensors, params.seed
    settings = params.classes, features, params.train, params.paper, seed
    made = [path for folder in (PRETRAINED, SIMULATED, COMPOSED) for path in folder.iterdir()]
    work = work_folder(corpus, settings, sorted(made), CACHE)
    if params.is_paper:
        # It is only ever compared, so it has no release model. Each fold uses all cores in turn.
        trainer = partial(train_paper, corpus, settings=params.paper, seed=seed)
        files = [f"{name}.pt" for name in corpus.tested_models]
    else:
        _ = corpus.truth  # Joined once, before each worker gets its copy.
        trainer = partial(train_model, corpus, features=features, settings=params.train, seed=seed)
        trainer = partial(trainer, prepared=Prepared(PRETRAINED, Store(SIMULATED), Store(COMPOSED)))
        files = [f"{name}.onnx" for name in corpus.models]
    train_all(trainer, files, work, NETWORKS, side_by_side=not params.is_paper)


if __name__ == "__main__":
    run(train)
