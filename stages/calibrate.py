"""Choose each model's threshold, without the fold that it is scored on.

It also gathers the tokens and the tables, which are all that the later stages read of training.
"""

from common import ENCODERS, MODELS, NETWORKS, TOKENS, VERIFIED, run
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.store import GROUPS
from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.scoring.calibration import calibrate_all


def calibrate(params: Params) -> None:
    of_fusion = [*NETWORKS.glob("*.csv"), *NETWORKS.glob("*.json")]
    copy_files([*(NETWORKS / "tables").iterdir(), *of_fusion], TOKENS / "tables")
    for group in GROUPS:
        copy_files((ENCODERS / group / "tokens").iterdir(), TOKENS / group)
    copy_files(VERIFIED.iterdir(), TOKENS / "verified")
    corpus = Corpus.read(params.classes, TOKENS / "tables")
    calibrate_all(corpus, params.decide, NETWORKS, TOKENS, MODELS)


if __name__ == "__main__":
    run(calibrate)
