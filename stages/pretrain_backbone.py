"""Tune the backbone on drawn pictures alone."""

from common import BACKBONE, run
from skyfuse.machine import keep_memory
from skyfuse.pipeline.backbone import tuning
from skyfuse.pipeline.params import Params


def pretrain_backbone(params: Params) -> None:
    keep_memory()
    BACKBONE.write_bytes(tuning.pretrain_backbone(params.pretrain, params.seed))


if __name__ == "__main__":
    run(pretrain_backbone)
