"""A folder of one sensor's rows that is read from disk as needed, so a corpus may exceed memory.

Each field of each kind of row is one NumPy file. `windows.csv` says which rows belong to which
window of which recording; recordings are numbered as in the manifest.
"""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from skyfuse.pipeline.corpus.tables import copy_files, read_table, write_table
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span
from skyfuse.vocabulary import Kind

Record = TypeVar("Record", bound=Rows)
WHOLE, EMPTY, DEGRADED, FARTHER = "whole", "empty", "degraded", "farther"
CLUTTERED, STILL = "cluttered", "still"
"""Views of a clip: as it is, cropped to a region with no target, in bad conditions, shrunk,
behind snow, moths or marks, or as single frames."""
GROUPS: dict[str, Kind] = {"camera": "track", "audio": "sound", "radar": "radar"}
"""Sensors that share a front end and an encoder share their stages and their stores."""
SUMMARY = "summary"
ROWS, RECALL = "rows.csv", "recall.csv"
"""Tables in a store: the label of each row, and the recall in each boxed clip."""
QUANTILES = 1024
BACKDROP_SIZE = (16, 8)


@dataclass(frozen=True, eq=False)
class Summary(Rows):
    """A row for each recording, so that the KL report and the backdrop control decode nothing."""

    raw: Annotated[np.ndarray, QUANTILES]
    processed: Annotated[np.ndarray, QUANTILES]
    backdrop: Annotated[np.ndarray, BACKDROP_SIZE[0] * BACKDROP_SIZE[1]]


def compact(rows: Rows) -> dict[str, np.ndarray]:
    """Inputs as they are stored. Pictures hold whole grey levels."""
    exact = {"pictures": np.uint8, "track": np.int32, "place": np.float32, "life": np.float32}
    return {name: array.astype(exact.get(name, np.float16)) for name, array in vars(rows).items()}


def span_of(window: Any) -> Span:
    """From a row of a store's windows."""
    return Span(
        window.start_s, window.end_s, window.first_s, bool(window.bridging), bool(window.still)
    )


class StoreWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.windows = pd.DataFrame()
        self._headers: dict[Path, dict[str, Any]] = {}
        self._counts: dict[str, int] = {}

    def __enter__(self) -> Self:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        return self

    def append(self, kind: str, fields: Mapping[str, np.ndarray]) -> int:
        """Add rows, and return the number of the first."""
        first, count = self._counts.get(kind, 0), len(next(iter(fields.values())))
        self._counts[kind] = first + count
        for name, array in fields.items() if count else ():
            path, shape = self.folder / f"{kind}.{name}.npy", (first + count, *array.shape[1:])
            self._headers[path] = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
            with path.open("ab") as file:
                if not first:
                    npy.write_array_header_1_0(file, self._headers[path])
                array.tofile(file)
        return first

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            # NumPy pads a header so that the first axis can grow in place.
            for path, header in self._headers.items():
                with path.open("r+b") as file:
                    npy.write_array_header_1_0(file, header)
            write_table(self.windows, self.folder / "windows.csv")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.windows = read_table(folder / "windows.csv")

    def count(self, kind: str) -> int:
        return len(next(iter(self.fields(kind).values()), ()))

    def fields(self, kind: str) -> dict[str, np.ndarray]:
        """All rows of a kind, mapped from the disk."""
        paths = sorted(self.folder.glob(f"{kind}.*.npy"))
        return {path.suffixes[0][1:]: np.asarray(np.load(path, mmap_mode="r")) for path in paths}

    def rows(self, kind: str, record: type[Record]) -> Record:
        return record(**fields) if (fields := self.fields(kind)) else record.zeros()

    def take(self, kind: str, record: type[Record], rows: np.ndarray | slice) -> Record:
        """Copies of some rows. The files are mapped only meanwhile, so memory stays flat."""
        mapped = self.rows(kind, record).arrays()
        return record(**{name: np.array(field[rows]) for name, field in mapped.items()})

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / name)

    def copy(self, out: Path, *patterns: str) -> None:
        """Its tables, its summary, and the fields that match."""
        wanted = "*.csv", f"{SUMMARY}.*", *patterns
        copy_files((path for pattern in wanted for path in self.folder.glob(pattern)), out)

    def summary(self) -> tuple[np.ndarray, Summary]:
        """Its recordings, and a row for each."""
        return self.windows.recording.unique(), self.rows(SUMMARY, Summary)

    def owners(self) -> pd.DataFrame:
        """By the number of each row: its window's number, recording and view."""
        rows = self.windows.loc[self.windows.index.repeat(self.windows.rows.astype(int))]
        return rows.reset_index(names="window")[["window", "recording", "view"]]

    def windows_of(self, recording: int, view: str) -> np.ndarray:
        """The numbers of a view's windows, in time order."""
        return self._places.get((recording, view), np.zeros(0, int))

    @cached_property
    def _places(self) -> dict[Any, np.ndarray]:
        return self.windows.groupby(["recording", "view"]).indices
