"""What the Transformer is set against: the same tokens and decision, and nothing learnt."""

import numpy as np

from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import ADDRESS, CONTEXT_S, SOURCE, TIME, own_recent
from skyfuse.sensors.common.windows import WINDOW_S


class Averaged(Runtime):
    """Each track's log odds, and the verifier's for it, averaged over the same seconds."""

    def attend(self, tokens: np.ndarray, past: np.ndarray | None) -> list[np.ndarray]:
        every = tokens if past is None else np.vstack([past, tokens])
        own = own_recent(tokens, every, CONTEXT_S)
        means = own @ every[:, ADDRESS : ADDRESS + self.flying] / own.sum(axis=1, keepdims=True)
        states = tokens.copy()
        states[:, -self.flying :] = means
        return [means, states]


class Added(Averaged):
    """Those means, added across sensors. A sensor that has no target adds nothing, or a silent
    microphone would deny every bird. For the same reason, only a track that may fly gains."""

    def attend(self, tokens: np.ndarray, past: np.ndarray | None) -> list[np.ndarray]:
        means, states = super().attend(tokens, past)
        every, total = states if past is None else np.vstack([past, states]), means.copy()
        late_s = tokens[:, None, TIME] - every[:, TIME]
        for source in np.unique(every[:, SOURCE]):
            now = (late_s >= 0) & (late_s < WINDOW_S) & (every[:, SOURCE] == source)
            now &= tokens[:, None, SOURCE] != source
            best = np.where(now[..., None], every[:, -self.flying :], -np.inf).max(axis=1)
            total += np.logaddexp(0, best)
        may_fly = np.logaddexp.reduce(means, axis=1, keepdims=True) > -2
        return [np.where(may_fly, total, means), states]


CONTROLS = {"control": Added, "averaged": Averaged}
