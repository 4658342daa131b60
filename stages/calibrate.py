"""Choose each model's temperature and thresholds, without the fold that it is scored on.

Each model also gets its exemplars.
"""

from common import COMPOSED, MODELS, NETWORKS, SIMULATED, read_corpus, run
from skyfuse.pipeline.evaluation.calibration import calibrate_all
from skyfuse.pipeline.params import Params


def calibrate(params: Params) -> None:
    calibrate_all(read_corpus(params), NETWORKS, (SIMULATED, COMPOSED), MODELS)


if __name__ == "__main__":
    run(calibrate)
