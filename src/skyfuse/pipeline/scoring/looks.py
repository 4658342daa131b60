"""The verifier's answers that a model carries, so that teaching it does not undo them."""

from collections.abc import Mapping, Sequence

import numpy as np

from skyfuse.engine.lesson import ReplayExamples
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.traits import Lens, traits_of_looks
from skyfuse.pipeline.corpus.corpus import Corpus, Member
from skyfuse.pipeline.sequences.stored import StoredTokens
from skyfuse.vocabulary import Kind

KEPT = 600


def replayed_looks(
    corpus: Corpus, runtime: Runtime, unseen: Mapping[StoredTokens, Sequence[int]]
) -> dict[Kind, ReplayExamples]:
    """Those of its own training recordings, each once."""
    looks = {
        tokens.looks[row].tobytes(): (tokens.looks[row], tokens.descriptions[row])
        for stored, recordings in unseen.items()
        for number in recordings
        for tokens in stored.windows(Member(corpus.manifest.sensor[number], number))
        if tokens.looks is not None and tokens.descriptions is not None
        for row in tokens.looked
    }
    if len(looks) < 2:
        return {}
    kept = np.sort(np.random.default_rng(0).permutation(len(looks))[:KEPT])
    log_odds, descriptions = (np.array(e, float)[kept] for e in zip(*looks.values(), strict=True))
    lens = Lens.fitted(traits := traits_of_looks(log_odds, descriptions))
    own = (each.astype(np.float16) for each in (lens.points(traits), runtime.shares(log_odds)))
    return {"look": ReplayExamples(*lens, *own)}
