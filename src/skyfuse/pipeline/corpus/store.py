"""A folder of feature rows that is read from disk as needed, so a corpus may exceed memory.

Each field of each kind of row is one flat file. `windows.csv` says which rows belong to which
window of which recording; recordings are numbered as in the manifest.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import pandas as pd

from skyfuse.sensors.rows import Rows
from skyfuse.sensors.windows import Span

Record = TypeVar("Record", bound=Rows)
WHOLE, EMPTY, DEGRADED, FARTHER = "whole", "empty", "degraded", "farther"
"""Views of a clip: as it is, cropped to a region with no target, in bad conditions, or shrunk."""
SUMMARY = "summary"
QUANTILES = 1024
BACKDROP_SIZE = (16, 8)


@dataclass(frozen=True, eq=False)
class Summary(Rows):
    """A row for each recording, so that the KL report and the backdrop control decode nothing."""

    raw: Annotated[np.ndarray, QUANTILES]
    processed: Annotated[np.ndarray, QUANTILES]
    backdrop: Annotated[np.ndarray, BACKDROP_SIZE[0] * BACKDROP_SIZE[1]]


def span_of(window: Any) -> Span:
    """From a row of a store's windows."""
    return Span(window.start_s, window.end_s, window.first_s, bool(window.bridging))


class StoreWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.windows = pd.DataFrame()
        self._layout: dict[str, dict[str, Any]] = {}

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        for stale in self.folder.iterdir():
            stale.unlink()
        return self

    def append(self, kind: str, fields: Mapping[str, np.ndarray]) -> int:
        """Add rows, and return the number of the first."""
        layout = self._layout.setdefault(kind, {"rows": 0, "fields": {}})
        count = len(next(iter(fields.values())))
        for name, array in fields.items() if count else ():
            layout["fields"][name] = [array.dtype.str, array.shape[1:]]
            with (self.folder / f"{kind}.{name}.bin").open("ab") as file:
                array.tofile(file)
        layout["rows"] += count
        return layout["rows"] - count

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self.windows.to_csv(self.folder / "windows.csv", index=False)
            (self.folder / "layout.json").write_text(json.dumps(self._layout))


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._layout = json.loads((folder / "layout.json").read_text())
        self.windows = pd.read_csv(folder / "windows.csv")

    def count(self, kind: str) -> int:
        return self._layout[kind]["rows"] if kind in self._layout else 0

    def fields(self, kind: str) -> dict[str, np.ndarray]:
        """All rows of a kind, mapped from the disk."""
        count = self.count(kind)
        return {
            name: np.memmap(self.folder / f"{kind}.{name}.bin", dtype, "r", shape=(count, *shape))
            for name, (dtype, shape) in self._layout[kind]["fields"].items()
        }

    def rows(self, kind: str, record: type[Record]) -> Record:
        return record(**self.fields(kind)) if self.count(kind) else record.zeros()

    def take(self, kind: str, record: type[Record], rows: np.ndarray | slice) -> Record:
        """Copies of some rows. The files are mapped only meanwhile, so memory stays flat."""
        mapped = self.rows(kind, record).arrays()
        return record(**{name: np.array(field[rows]) for name, field in mapped.items()})

    def owners(self, kind: str) -> pd.DataFrame:
        """By the number of each row in a main window: that window's number, recording and view."""
        windows = self.windows[self.windows.kind == kind]
        rows = windows.loc[windows.index.repeat(windows.rows)].reset_index(names="window")
        return rows.loc[~rows.bridging, ["window", "recording", "view"]]

    def windows_of(self, recording: int, view: str, with_bridging: bool = False) -> np.ndarray:
        """The numbers of a view's windows, in time order."""
        numbers = self._places.get((recording, view), np.zeros(0, int))
        return numbers if with_bridging else numbers[~self._bridging[numbers]]

    @cached_property
    def _places(self) -> dict[Any, np.ndarray]:
        return self.windows.groupby(["recording", "view"]).indices

    @cached_property
    def _bridging(self) -> np.ndarray:
        return self.windows.bridging.to_numpy()
