"""Have the verifier look at each video, beside each encoder that never saw it."""

from common import CORPUS, DATA, ENCODERS, VERIFIED, VERIFIER, run
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.verifier.looking import Inputs, verify_all


def verify(params: Params) -> None:
    corpus = Corpus.read(params.classes, CORPUS / "tables")
    copy_files(VERIFIER.iterdir(), VERIFIED)
    folders = (each.absolute() for each in (DATA, ENCODERS / "camera" / "tokens", VERIFIER))
    verify_all(Inputs(corpus, params.extract.sensors, *folders), VERIFIED)


if __name__ == "__main__":
    run(verify)
