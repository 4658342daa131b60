"""Make the verifier's head from texts and drawn pictures alone."""

from common import VERIFIER, run
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.verifier import head


def pretrain_verifier(params: Params) -> None:
    pin, views = params.pretrain.verifier, params.pretrain.views
    head.pretrain_verifier(pin, params.classes, views, params.seed, VERIFIER)


if __name__ == "__main__":
    run(pretrain_verifier)
