"""Tune the backbone and train the sound encoder on simulation alone, or take a starting model's."""

from common import BACKBONE, DATA, PRETRAINED, SIMULATED, run
from skyfuse.pipeline.networks.export import backbone_of
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.training.pretraining import pretrain
from skyfuse.pipeline.training.start import starting_path
from skyfuse.pipeline.training.watch import link_starting_model


def stage(params: Params) -> None:
    start = starting_path(params.train.start_from) if params.train.start_from else None
    link_starting_model(DATA / "start", start)
    PRETRAINED.mkdir(exist_ok=True)
    if start:
        BACKBONE.write_bytes(backbone_of(start))
    elif not params.is_paper:
        pretrain(params.classes, SIMULATED, params.pretrain, params.seed, PRETRAINED)


if __name__ == "__main__":
    run(stage)
