"""The tokens of stored recordings, from an encoder that never saw them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from skyfuse.engine.tokens import Tokens, of_wholes
from skyfuse.pipeline.corpus.corpus import Member
from skyfuse.pipeline.corpus.encoded import Encoded
from skyfuse.pipeline.corpus.store import GROUPS, ROWS, Store
from skyfuse.pipeline.corpus.verified import Verified
from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.front_ends import KINDS


class StoredTokens:
    def __init__(self, folders: dict[str, Path], model: str, verified: Path | None = None) -> None:
        """`folders` has those of some groups of sensors, and `verified` the verifier's answers."""
        self.stores = {GROUPS[group]: Store(folder) for group, folder in folders.items()}
        self._verified = verified and Verified.read(verified, model)
        self.encoded = {kind: Encoded.read(own.folder, model) for kind, own in self.stores.items()}
        self._fields = {kind: own.fields(kind) for kind, own in self.stores.items()}
        self._labels = {k: own.table(ROWS).label.to_numpy(object) for k, own in self.stores.items()}
        columns = ["row", "rows", *Span._fields]
        self._windows = {k: own.windows[columns].to_numpy(object) for k, own in self.stores.items()}

    def windows(self, member: Member) -> list[Tokens]:
        return [tokens for tokens, _ in self.labelled(member)]

    def labelled(self, member: Member) -> Iterator[tuple[Tokens, np.ndarray]]:
        """Each window, with the label of each token. An unclear one has none."""
        fields = self._fields[kind := KINDS[member.sensor]]
        for number in self.stores[kind].windows_of(*member[1:]):
            first, count, *span = self._windows[kind][number]
            if kind == "track" and self._verified and len((own := self._verified.of(number)).label):
                said = own.tracks, own.log_odds, own.measures, None, own.boxes, None, own.looks
                yield Tokens(member.sensor, Span(*span), *said, own.descriptions), own.label
                continue
            rows = np.arange(first, first + count)
            tokens = Tokens(
                member.sensor,
                Span(*span),
                fields["track"][rows] if "track" in fields else np.zeros(count, int),
                self.encoded[kind].of(rows),
                fields["measures"][rows],
                boxes=fields["place"][rows] if "place" in fields else None,
            )
            yield tokens.only(kept := of_wholes(tokens)), self._labels[kind][rows[kept]]
