"""The last seconds of a sky's tokens, in the light of which the Transformer judges new ones."""

from collections.abc import Sequence

import numpy as np

from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import CONTEXT_S, TIME, Tokens, look_measures, own_recent

TOKENS_A_RUN = 128
NAMING_S = 4.0
"""The Transformer knows no taught class. A track's tokens of this long say what share each has."""


class Context:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._times_s = np.zeros(0)
        self._states: np.ndarray | None = None
        self._named = np.zeros((0, runtime.info.added + 1))
        """Each token's probability of flying, and of each taught class."""

    def judge(self, windows: Sequence[tuple[int, Tokens]]) -> list[np.ndarray]:
        """The probabilities [tokens, classes] of each window, which comes after its source.

        They are in order of time, and it makes no difference how many come at once.
        """
        found, first, count = [], 0, 0
        for last, (_, tokens) in enumerate(windows, 1):
            count += len(tokens.tracks)
            if last == len(windows) or (
                count >= TOKENS_A_RUN and windows[last][1].due_s > tokens.due_s
            ):
                ends = np.cumsum([len(each.tracks) for _, each in windows[first : last - 1]])
                shares = self._attend(windows[first:last]) if count else self._runtime.shares(
                    tokens.log_odds
                )  # fmt: skip
                found += np.split(shares, ends.astype(int))
                first, count = last, 0
        return found

    def _attend(self, windows: Sequence[tuple[int, Tokens]]) -> np.ndarray:
        runtime, filled = self._runtime, [each for each in windows if len(each[1].tracks)]
        rows, named = map(np.vstack, zip(*(self._rows(*each) for each in filled), strict=True))
        kept = self._times_s > rows[0, TIME] - CONTEXT_S
        self._times_s = np.append(self._times_s[kept], rows[:, TIME])
        self._named = np.vstack([self._named[kept], named])
        # Counted from the latest, since single precision cannot hold a date.
        times_s, count = self._times_s - self._times_s[-1], len(rows)
        rows[:, TIME] = times_s[-count:]
        if (past := None if self._states is None else self._states[kept]) is not None:
            past[:, TIME] = times_s[:-count]
        log_odds, states = runtime.attend(rows.astype(np.float32), past)
        self._states = states if past is None else np.vstack([past, states])
        shares = runtime.shares(log_odds)
        if runtime.info.added:
            shares = self._with_taught_classes(shares, self._states)
        counts = [(len(each.tracks), len(each.looked)) for _, each in filled]
        return shares[np.repeat(np.resize([True, False], 2 * len(counts)), np.ravel(counts))]

    def _rows(self, source: int, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """A row for each token, and then one for each of the verifier's answers."""
        runtime, log_odds, measures = self._runtime, tokens.log_odds, tokens.measures
        tracks, shares = tokens.tracks, runtime.taught(tokens)
        if len(looked := tokens.looked):
            assert tokens.looks is not None
            tracks, log_odds = (
                np.append(tracks, tracks[looked]),
                np.vstack([log_odds, tokens.looks[looked]]),
            )
            of_looks = look_measures(measures[looked], tokens.sensor == "visible")
            measures = np.vstack([measures, of_looks])
        named = np.zeros((count := len(tracks), runtime.info.added + 1))
        if shares is not None:
            known, added = np.hsplit(shares + 1e-12, [runtime.flying + 1])
            odds = np.delete(known, runtime.background, 1) / known[:, [runtime.background]]
            named = np.column_stack([1 - known[:, runtime.background], added])
            # To the Transformer, a taught class is more of what the encoder took it for.
            log_odds = np.log(odds) + np.log1p(
                added.sum(axis=1) / (odds.sum(axis=1) * known[:, runtime.background])
            )[:, None]  # fmt: skip
        address = np.full(count, tokens.due_s), np.full(count, source), tracks % 2**20
        return np.column_stack([*address, log_odds, measures]), named

    def _with_taught_classes(self, shares: np.ndarray, states: np.ndarray) -> np.ndarray:
        background = self._runtime.background
        sums = own_recent(states[-len(shares) :], states, NAMING_S) @ self._named
        added, quiet = (sums[:, 1:] / (sums[:, :1] + 1e-9)).clip(0, 1), shares[:, [background]]
        shares = shares * (1 - added.sum(axis=1, keepdims=True)).clip(0)
        shares[:, [background]], shares[:, -added.shape[1] :] = quiet, (1 - quiet) * added
        return shares
