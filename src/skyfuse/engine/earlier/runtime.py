"""Their Transformer saw one window at a time, so here it ends the encoder. A cumulative sum over
each track stands in for today's, as one did in the rule that they were calibrated for."""

from collections.abc import Mapping, Sequence

import numpy as np

from skyfuse.engine.earlier.info import EarlierInfo
from skyfuse.engine.odds import DOUBT
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import ADDRESS, CONTEXT_S, KIND, own_recent
from skyfuse.sensors.front_ends import INPUTS, SENSOR_OF
from skyfuse.vocabulary import SENSORS, Sensor

ANNOUNCING, AT_FIRST = 4.0, 1.0
"""The log odds beyond its sensor's threshold that a track's latest tokens must add up to. Less is
asked of all of them together, since a recording may be short."""


class EarlierRuntime(Runtime):
    info: EarlierInfo

    def attend(self, tokens: np.ndarray, past: np.ndarray | None) -> list[np.ndarray]:
        calibration, every = (
            self.info.calibration,
            tokens if past is None else np.vstack([past, tokens]),
        )
        shares = self.shares(every[:, ADDRESS : ADDRESS + self.flying])[:, : self.flying + 1]
        evidence = np.log(shares + DOUBT) / calibration.temperature
        evidence = np.delete(evidence - evidence[:, [self.background]], self.background, axis=1)
        bars = np.array([calibration.min_confidence.get(SENSOR_OF[kind], 0.5) for kind in INPUTS])
        bars = every[:, ADDRESS + self.flying :][:, KIND] @ np.log(bars / (1 - bars))
        margins, found = np.logaddexp.reduce(evidence, axis=1) - bars, []
        for recent in own_recent(tokens, every, CONTEXT_S):
            own = np.flatnonzero(recent)[::-1]
            sums = margins[own].cumsum() - ANNOUNCING
            sums[-1] += ANNOUNCING - AT_FIRST
            run = own[: (best := int(sums.argmax())) + 1]
            named = evidence[run].mean(axis=0)
            # What the latest token rules out is over, however sure the earlier ones were.
            flies = min(sums[best] / len(run), max(margins[own[0]] + bars[own[0]], -9) + AT_FIRST)
            found.append(named - np.logaddexp.reduce(named) + flies)
        return [np.array(found), tokens]

    def _log_odds(self, sensor: Sensor, encoded: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        filled = np.arange(max(counts)) < np.array(counts)[:, None]
        tokens = np.zeros((*filled.shape, encoded.shape[1]), np.float32)
        tokens[filled] = encoded
        feed = {"tokens": tokens, "sensors": np.where(filled, SENSORS.index(sensor), -1)}
        return self.graph.run(["token_log_odds"], feed)[0][filled]

    def _run_encoder(self, sensor: Sensor, offered: Mapping[str, np.ndarray]) -> np.ndarray:
        renamed = {"company" if name == "neighbours" else name: a for name, a in offered.items()}
        return super()._run_encoder(sensor, renamed)
