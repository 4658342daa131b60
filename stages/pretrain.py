"""Tune the backbone and train the sound encoder on simulation alone."""

from common import PRETRAINED, SIMULATED, run
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.training.pretraining import pretrain


def stage(params: Params) -> None:
    PRETRAINED.mkdir(exist_ok=True)
    if not params.is_paper:
        pretrain(params.classes, SIMULATED, params.pretrain, params.seed, PRETRAINED)


if __name__ == "__main__":
    run(stage)
