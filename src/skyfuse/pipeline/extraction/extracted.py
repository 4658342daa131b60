"""The features of one recording, as they are cached."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from skyfuse.files import atomic
from skyfuse.pipeline.corpus.store import BACKDROP_SIZE, QUANTILES, SUMMARY, StoreWriter, Summary
from skyfuse.read import UNMOVED, Placement
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span

WINDOW_COLUMNS = ["recording", "view", "row", "rows", *Span._fields, *Placement._fields]


class Extracted:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._windows: list[dict[str, Any]] = []
        self._rows: list[Rows] = []

    def add(self, view: str, span: Span, rows: Rows, placement: Placement = UNMOVED) -> None:
        place = {"view": view, "rows": len(rows), **span._asdict(), **placement._asdict()}
        self._windows.append({"kind": self.kind} | place)
        self._rows.append(rows)

    def summarise(
        self, raw: list[np.ndarray], processed: list[np.ndarray], backdrops: list[np.ndarray]
    ) -> None:
        blank = np.zeros(BACKDROP_SIZE[::-1])
        self._summary = Summary.one(
            raw=_quantiles(raw),
            processed=_quantiles(processed),
            backdrop=np.median(backdrops or [blank], axis=0).astype(np.float32).ravel(),
        )

    def save(self, path: Path) -> None:
        records = {self.kind: self._rows[0].joined(self._rows), SUMMARY: self._summary}
        arrays: dict[str, Any] = {
            f"{kind}.{name}": array
            for kind, record in records.items()
            for name, array in record.arrays().items()
        }
        with atomic(path) as partial:
            np.savez(partial, windows=json.dumps(self._windows), **arrays)


def copy_to_store(path: Path, store: StoreWriter) -> list[dict[str, Any]]:
    """Append what `Extracted.save` wrote. Returns its windows, each with its first row."""
    with np.load(path) as file:
        windows = json.loads(str(file["windows"]))
        row, _ = (
            store.append(kind, {k.partition(".")[2]: file[k] for k in file if k.startswith(kind)})
            for kind in (windows[0]["kind"], SUMMARY)
        )
    for window in windows:
        window["row"] = row
        row += window["rows"]
    return windows


def thinned(values: np.ndarray, count: int = 4096) -> np.ndarray:
    """At most `count` values, from seeded places so that no stride beats against a pattern."""
    flat = values.ravel()
    places = np.random.default_rng(0).integers(len(flat), size=count)
    return (flat[places] if len(flat) > count else flat).astype(np.float32)


def _quantiles(pieces: list[np.ndarray]) -> np.ndarray:
    if not pieces:
        return np.full(QUANTILES, np.nan, np.float32)
    values = np.sort(np.concatenate(pieces))
    return values[((np.arange(QUANTILES) + 0.5) * len(values) / QUANTILES).astype(int)]
